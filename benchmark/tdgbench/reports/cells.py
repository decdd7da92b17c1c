"""How a row's name and figures are spelt in every table."""

from collections.abc import Callable

from tdgbench.core.metrics import METRICS
from tdgbench.ranking.entries import Boards, Entry, Spread
from tdgbench.ranking.inference import Interval
from tdgbench.reports.styles import Bold, LeastFirst
from tdgbench.store.schema import Board

Measure = Callable[[Entry], Spread | None]


def average(entry: Entry) -> Spread | None:
    return entry.ood_avg


def worst(entry: Entry) -> Spread | None:
    return entry.ood_wrt


def name(entry: Entry) -> str:
    return " ".join(filter(None, entry.key[1:]))


def status(entry: Entry) -> str:
    return entry.status.replace("-", " ")


def held_back(rows: list[tuple[str, int, int | None]]) -> list[str]:
    """Of rows, each with its place by score alone and its rank: a note of those that rank lower."""
    places = [f"{name} {place}" for name, place, rank in rows if rank and rank > place]
    rule = (
        "A provisional row ranks after the best full one, and after all of them if it lacks seeds."
    )
    return [f"{rule} By score alone, the place would be: {', '.join(places)}."] if places else []


def number(value: float | None) -> str:
    return "" if value is None else f"{value:.2f}"


def with_deviation(spread: Spread, metric: str) -> str:
    text = METRICS[metric].text
    return text(spread.mean) + ("" if spread.std is None else f" ({text(spread.std, spread.mean)})")


def between(ends: Interval, metric: str, like: float) -> str:
    """With one decimal for percentages, and for an error with those of one `like` it."""
    own = METRICS[metric]
    return " to ".join(f"{end:.1f}" if own.is_percentage else own.text(end, like) for end in ends)


def skill_interval(ends: Interval | None) -> str:
    """ERM's own skill has none."""
    return "{:.1f} to {:.1f}".format(*ends) if ends and any(ends) else ""


def interval(entry: Entry) -> str:
    if not (entry.interval and entry.ood_avg):
        return ""
    return between(entry.interval, entry.metric, entry.ood_avg.mean)


def heading(title: str, metric: str) -> str:
    """That of a column of scores."""
    return title if METRICS[metric].higher_is_better else LeastFirst(title)


def cell(
    entry: Entry, measure: Measure, rivals: list[Entry] | None = None, suffix: str = ""
) -> str:
    """A row's figure, in bold if it is the best of its `rivals`; or why it has none."""
    spread = measure(entry)
    if (last := entry.as_last_run) and (stored := measure(last)):
        by = "" if last.metric == entry.metric else f" {last.metric}"
        return f"{with_deviation(stored, last.metric)}{by}, stale"
    if spread is None:
        return "undefined" if entry.status == "complete" else status(entry)
    metric, text = METRICS[entry.metric], with_deviation(spread, entry.metric) + suffix
    if not (rivals and entry.may_be_best and any(each is entry for each in rivals)):
        return text
    shown, merit = metric.text(spread.mean), metric.merit(spread.mean)
    means = (own.mean for each in rivals if each.may_be_best and (own := measure(each)))
    is_beaten = any(metric.merit(mean) > merit and metric.text(mean) != shown for mean in means)
    return text if is_beaten else Bold(text)


def headline(entries: list[Entry]) -> dict[str, Measure]:
    """With a single target in all, the worst case would only repeat the average."""
    fits = [entry.fits[0] for entry in entries if entry.fits]
    single = fits and all(len(fit["windows"]) == len(fit["targets"]) == 1 for fit in fits)
    return {"OOD_Avg": average} if single else {"OOD_Avg": average, "OOD_Wrt": worst}


def terms(board: Board, metric: str) -> str:
    options = {"horizon": board.horizon, "history": board.history, "gap": board.gap}
    words = [board.protocol, *(f"{option} {value}" for option, value in options.items() if value)]
    words += [f"{board.n_windows} windows"] if board.n_windows else []
    words += [f"{board.budget} budget", board.backbone, board.track, metric]
    return ", ".join(filter(None, words))


def board_title(board: Board, metric: str) -> str:
    return f"{data_name(board)}: {terms(board, metric)}"


def data_name(board: Board) -> str:
    return f"{board.dataset} ({board.cut})" if board.cut else board.dataset


def column_name(board: Board, common: Board, boards: Boards) -> str:
    """A data set's name, with what tells its board from the others beside it."""
    namesakes = [other for other in boards if other.dataset == board.dataset]
    details = [f"horizon {board.horizon}"] if board.horizon != common.horizon else []
    for field in ("cut", "backbone"):
        if len({getattr(other, field) for other in namesakes}) > 1:
            details.append(getattr(board, field) or "built in")
    return f"{board.dataset} ({', '.join(details)})" if details else board.dataset
