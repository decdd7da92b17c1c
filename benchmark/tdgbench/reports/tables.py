"""Each board in full."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from statistics import fmean

from tdgbench.core.messages import counted
from tdgbench.core.metrics import IMBALANCED, METRICS, USUAL_METRIC, mean
from tdgbench.core.names import BRIER, TEXT_ENCODER
from tdgbench.ranking.entries import Entry, has_recorded, newest
from tdgbench.ranking.inference import ALPHA
from tdgbench.ranking.marks import contenders, eligible
from tdgbench.reports import cells, costs, legend, recipes
from tdgbench.reports.published import Theirs
from tdgbench.reports.styles import LeastFirst, Named, OnRequest, Style
from tdgbench.store.schema import Board, validation_score

FEW_TARGET_ROWS = 400  # below this, sampling alone can move an accuracy by 2.5 points


def board_section(board: Board, entries: list[Entry], style: Style, seconds: bool = False) -> str:
    """A board's ranked rows, the others apart, and what a reader should know of them.

    With `seconds`, as after a run, it also says how long each row's fits happened to take.
    """
    ranked = [entry for entry in entries if not (entry.key.variant or entry.reference)]
    unranked = {
        "for reference (not ranked)": [r for r in entries if r.reference and not r.key.variant],
        "variant (not ranked)": [entry for entry in entries if entry.key.variant],
    }
    theirs = Theirs(board, entries[0].metric)
    columns = _columns(entries, ranked, theirs)
    is_stream = bool(entries[0].key.retrain)
    if seconds and not is_stream:
        columns["s/fit"] = lambda entry: cells.number(entry.train_seconds)

    def line(entry: Entry) -> list[str]:
        name = Named(cells.name(entry) + legend.marks(entry) + legend.remarks([entry]), [entry.key])
        if entry.status != "complete":
            return [name, cells.cell(entry, cells.average), *[""] * (len(columns) - 1)]
        return [name, *(text_of(entry) for text_of in columns.values())]

    lines = [[str(entry.rank or ""), *line(entry)] for entry in ranked]
    tables = [style.table([LeastFirst("rank"), "method", *columns], lines)] if ranked else []
    for title, others in unranked.items():
        if others:
            tables.append(style.table([title, *columns], list(map(line, others))))
    notes = [*_metric_notes(entries), *legend.mark_notes(entries), *legend.board_surprises(entries)]
    notes += [*legend.remark_notes(entries), *theirs.notes]
    if any(entry.unadapted for entry in entries):
        notes.append("Unadapted is the OOD_Avg of the very same fits, had they not adapted.")
    if len(rivals := eligible(ranked)) > 2 and all(entry.near_best for entry in rivals):
        notes.append("No method can be told from the best: more seeds or windows would be needed.")
    if len(rivals) > 1 and any(
        cells.name(entry) == "erm" and not entry.ood_avg for entry in entries
    ):
        notes.append("ERM has no score here, so no row can be marked as beating it.")
    caveat = max((entry.timing_caveat for entry in entries), key=len)
    notes += costs.notes(entries)
    if is_stream:
        notes.append(_stream_note(caveat))
    if seconds and caveat and not is_stream:
        notes.append(f"s/fit is what the fits took, with {caveat}: do not compare rows by it.")
    if TEXT_ENCODER in board.cut:
        notes.append(
            "The text encoder may have read the future: it was pretrained on text that can include "
            "these targets or later ones, so the scores can be too good."
        )
    notes += cells.held_back([(cells.name(entry), entry.place, entry.rank) for entry in rivals])
    notes += [*_reasons(entries), *_findings(entries)]
    notes += [*_data_notes(entries), *_selection(contenders(entries))]
    return style.section(cells.board_title(board, entries[0].metric), tables, notes)


def _columns(
    entries: list[Entry], rivals: list[Entry], theirs: Theirs
) -> dict[str, Callable[[Entry], str]]:
    """Each column's title, and its text for a complete row."""

    def published(entry: Entry, title: str) -> str:
        return "" if entry.key.variant else theirs.cell(entry.key.method, title)

    columns: dict[str, Callable[[Entry], str]] = {}
    heading = partial(cells.heading, metric=entries[0].metric)
    for title, measure in cells.headline(entries).items():
        columns[heading(title)] = partial(cells.cell, measure=measure, rivals=rivals)
        if measure is cells.average and any(entry.interval for entry in entries):
            columns[heading(f"{1 - ALPHA:.0%} interval")] = cells.interval
        if theirs:
            columns[OnRequest(f"paper's {title}")] = partial(published, title=title)
    if any(entry.unadapted for entry in entries):
        columns[heading("unadapted")] = lambda entry: (
            cells.with_deviation(entry.unadapted, entry.metric) if entry.unadapted else ""
        )
    if entries[0].metric not in METRICS.own:  # predictions are kept for the targets alone
        columns[heading("ID_Avg")] = partial(cells.cell, measure=lambda entry: entry.id_avg)
    columns["seeds"] = lambda entry: str(entry.seeds)
    if any(entry.trials for entry in entries):
        columns["trials"] = lambda entry: str(entry.trials_run)
    if entries[0].key.retrain:
        columns[LeastFirst("updates")] = lambda entry: f"{round(entry.updates or 0, 1):g}"
        columns[LeastFirst("training s")] = lambda entry: cells.number(entry.train_seconds)
    if any(entry.cost for entry in entries):
        columns[costs.TITLE] = costs.cell
    if any(entry.tuning_cost for entry in entries):
        columns[costs.TUNING] = costs.tuning_cell
    return columns


def windows_section(entries: list[Entry], style: Style) -> str:
    """The scores of single windows, for a run of only some."""
    metric = METRICS[entries[0].metric]
    usual = METRICS[USUAL_METRIC[METRICS[entries[0].lead_metric].problem]]
    lines = []
    for entry in entries:
        for window in sorted({fit["window"] for fit in entry.fits}):
            fits = [fit for fit in entry.fits if fit["window"] == window]
            scores = [
                (metric, mean(metric(target) for fit in fits for target in fit["targets"])),
                (metric, mean(fit["in_distribution"].get(metric.name) for fit in fits)),
                (usual, mean(validation_score(fit) for fit in fits)),
            ]
            texts = ["undefined" if value is None else own.text(value) for own, value in scores]
            seconds = cells.number(mean(fit["train_seconds"] for fit in fits))
            lines.append([cells.name(entry), str(window), *texts, seconds, str(len(fits))])
    header = ["method", "window", "OOD_Avg", "ID_Avg", f"validation {usual.name}", "s/fit", "seeds"]
    return style.section("Single windows (not ranked)", [style.table(header, lines)])


def _metric_notes(entries: list[Entry]) -> list[str]:
    metric = METRICS[entries[0].metric]
    notes = [] if metric.higher_is_better else [f"Scores are {metric.name}: lower is better."]
    if lacking := sum(bool(e.by_seed) and not has_recorded(e, metric.name) for e in entries):
        rows = counted(lacking, "row")
        if metric.name in METRICS.own:
            notes.append(
                f"No predictions are kept here for {rows}. `run` one with this --metric to repeat "
                "its fits once, and keep them."
            )
        else:
            notes.append(
                f"The records of {rows} were made before {metric.name} was stored. "
                "To get it, run them again in another --results folder."
            )
    return notes


def _stream_note(timing_caveat: str) -> str:
    rough = f", here with {timing_caveat}, so only roughly" if timing_caveat else ""
    return (
        "Updates counts the times that the model learnt again. Training s is the seconds that "
        f"they and the first fit took{rough}."
    )


def _selection(entries: list[Entry]) -> list[str]:
    """How checkpoints and settings were chosen."""
    if not entries:
        return []
    by = {"rmse": "squared error", "mae": "squared error", BRIER: "Brier score"}
    checkpoints = by.get(entries[0].lead_metric, "balanced accuracy")
    ways = Counter(recipes.search_text(newest(entry.fits)) for entry in entries).most_common()
    settings = (f"{way} ({counted(n, 'row')})" if len(ways) > 1 else way for way, n in ways)
    return [
        "Selection uses sources alone. Checkpoints: in the shared trainer, the best by "
        f"{checkpoints} on the sources' validation "
        f"rows, or the last if the method says so. Settings: {'; '.join(settings)}."
    ]


def _reasons(entries: list[Entry]) -> list[str]:
    names = defaultdict(list)
    for entry in entries:
        if entry.reason:
            names[f"{cells.status(entry)}: {entry.reason}"].append(cells.name(entry))
    return [f"{', '.join(affected)}: {reason}" for reason, affected in names.items()]


def _findings(entries: list[Entry]) -> list[str]:
    """What a method noted as `found`, in its last window with its first seed."""
    fits = (
        (entry, max(entry.fits, key=lambda fit: fit["window"])) for entry in entries if entry.fits
    )
    return [
        f"{cells.name(entry)} found, in window {fit['window']}: {fit['notes']['found']}"
        for entry, fit in fits
        if "found" in fit.get("notes", {})
    ]


def _data_notes(entries: list[Entry]) -> list[str]:
    entry = next((entry for entry in entries if entry.status == "complete"), None)
    if entry is None:
        return []
    # In a stream, that depends on when a row's model is fitted afresh.
    where = f"for {cells.name(entry)}" if entry.key.retrain else "over all windows"
    notes = [
        f"Target rows with {what} that their window's training rows lack: "
        f"{counted(count, 'row')} {where}."
        for what, count in sorted(entry.unseen.items())
    ]
    targets = [target for fit in entry.fits for target in fit["targets"]]
    if "support" not in targets[0]:
        return notes
    positions = {target["position"] for target in targets}
    left_out = sorted({each["position"] for each in targets if METRICS[entry.metric](each) is None})
    if left_out and has_recorded(entry, entry.metric):
        notes.append(
            f"Left out for every row: {len(left_out)} of the {len(positions)} target periods, "
            f"which hold one class and so have no {entry.metric}. Their positions: "
            f"{textwrap.shorten(', '.join(map(str, left_out)), 80, placeholder=' …')}."
        )
    largest = fmean([max(target["support"]) / sum(target["support"]) for target in targets])
    if entry.metric == "accuracy" and largest >= IMBALANCED:
        notes.append(
            f"Accuracy is a poor guide here: a target's largest class holds {largest:.0%} of its "
            "rows. Rank with --metric balanced-accuracy, macro-f1 or auc."
        )
    scored = sum({target["position"]: sum(target["support"]) for target in targets}.values())
    if scored < FEW_TARGET_ROWS:
        notes.append(
            f"Scored on only {counted(scored, 'target row')}: an accuracy has a standard error of "
            f"up to {50 / scored**0.5:.0f} points, whatever the seeds say."
        )
    return notes
