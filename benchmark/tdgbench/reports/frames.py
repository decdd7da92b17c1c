"""The leaderboard as a DataFrame, and CSV text of it and of the single scores."""

import csv
import io
from collections.abc import Iterable
from itertools import chain

import pandas as pd

from tdgbench.core.metrics import METRICS, Metric
from tdgbench.core.scores import rows_scored, significant
from tdgbench.ranking.costs import pooled
from tdgbench.ranking.entries import Boards, Entry, Spread
from tdgbench.ranking.inference import Interval
from tdgbench.ranking.rating import Rating
from tdgbench.store.schema import BOARD_TYPES, Board

_ROW_COLUMNS = [*Board._fields, "method", "variant", "retrain"]
LEADERBOARD_COLUMNS = [
    *_ROW_COLUMNS,
    *("rank", "status", "provisional", "near_best", "beats_erm", "seeds", "trials", "metric"),
    *("ood_avg", "ood_avg_std", "ood_avg_low", "ood_avg_high"),
    *("ood_wrt", "ood_wrt_std", "id_avg", "id_avg_std"),
    *("train_seconds", "timing_caveat", "own_budget", "first_labels_only", "reason"),
    *("broken_rules", "updates", "ood_avg_unadapted", "time_vs_erm", "timed_on"),
    *("time_vs_erm_low", "time_vs_erm_high", "time_is_rough", "tuning_vs_erm"),
]
RATING_COLUMNS = [
    *("suite", "task", "track", "method", "rank", "skill", "skill_low", "skill_high"),
    *("sets", "wins", "skill_beyond_level", "time_vs_erm"),
    *("skill_without_best_3", "skill_unclipped", "rated_by", "version"),
]
SCORE_COLUMNS = [
    *_ROW_COLUMNS,
    *("seed", "window", "target", "rows"),
    *(name.replace("-", "_") for name in METRICS),
    "last_source",
]
_PERCENTAGES = [name for name, metric in METRICS.items() if metric.is_percentage]
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_WHOLE_NUMBERS = BOARD_TYPES | {"rank": "Int64"}
_OF_FIGURES = ("ood_", "id_", "train_", "time_vs", "tuning_", "updates")
_FIGURES = {name: "float64" for name in LEADERBOARD_COLUMNS if name.startswith(_OF_FIGURES)}


def _identity(entry: Entry) -> tuple:
    return *entry.key.board, *entry.key[1:]


def leaderboard_frame(boards: Boards) -> pd.DataFrame:
    """One line for each row of each board. A stale one has the scores that it stored."""

    def pair(figures: Spread | Interval | None) -> tuple[float | None, float | None]:
        return figures or (None, None)

    lines = [
        (
            *_identity(entry),
            *(entry.rank, entry.status, entry.provisional, entry.near_best, entry.beats_erm),
            *(scored.seeds, scored.trials_run, scored.metric),
            *(*pair(scored.ood_avg), *pair(scored.interval)),
            *(*pair(scored.ood_wrt), *pair(scored.id_avg)),
            *(entry.train_seconds, entry.timing_caveat),
            *(entry.own_budget, entry.first_labels_only, entry.reason, entry.broken_rules),
            *(entry.updates, pair(entry.unadapted)[0]),
            *((entry.cost.ratio, entry.cost.machine) if entry.cost else (None, "")),
            *pair(entry.cost.interval if entry.cost else None),
            *(bool(entry.cost and entry.cost.rough), entry.tuning_cost),
        )
        for entries in boards.values()
        for entry in entries
        for scored in [entry.as_last_run or entry]
    ]
    frame = pd.DataFrame(lines, columns=LEADERBOARD_COLUMNS)
    return frame.astype(_WHOLE_NUMBERS | _FIGURES)


def rating_frame(ratings: Iterable[Rating]) -> pd.DataFrame:
    """One line for each method of each table. `sets` counts those on which it has a score."""
    lines = [
        (
            *(rating.name, rating.task, rating.track, own.method, own.rank, own.skill),
            *(*(own.interval or (None, None)), len(own.losses), own.wins),
            *(own.skill_beyond_level, pooled(own.rows)[0]),
            *(own.without_best_sets, own.unclipped, rating.metric, rating.version),
        )
        for rating in ratings
        for own in rating.standings
    ]
    types = {name: "float64" for name in RATING_COLUMNS if name.startswith(("skill", "time"))}
    types |= dict.fromkeys(["rank", "version"], "Int64")
    return pd.DataFrame(lines, columns=RATING_COLUMNS).astype(types)


def scores_text(boards: Boards) -> str:
    """CSV with a line for each current fit and target, written without pandas for its length."""
    lines = [csv_line(SCORE_COLUMNS)]
    for entries in boards.values():
        for entry in sorted(entries, key=lambda entry: entry.key[1:]):
            if entry.fits:
                lines.append(_score_lines(entry))
    return "\n".join(lines) + "\n"


def _score_lines(entry: Entry) -> str:
    identity = csv_line(_identity(entry))
    starts = [
        f"{start}{target['position']},{rows_scored(target)}"
        for fit in entry.fits
        if (start := f"{identity},{fit['seed']},{fit['window']},")
        for target in fit["targets"]
    ]
    columns = [_column(entry, metric) for metric in METRICS.values()]
    columns.append([str(t.get("last_source", "")) for fit in entry.fits for t in fit["targets"]])
    return "\n".join(map(",".join, zip(starts, *columns, strict=True)))


def _column(entry: Entry, metric: Metric) -> list[str]:
    if not any(metric.field in fit["targets"][0] for fit in entry.fits):
        return [""] * sum(len(fit["targets"]) for fit in entry.fits)
    values = chain(*entry.measured(metric.name).values())
    form = "%.4f" if metric.is_percentage else "%.7g"
    return ["" if value is None else form % value for value in values]


def csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_no_formula, values))
    return line.getvalue().removesuffix("\r\n")


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which no text can become a spreadsheet's formula."""
    frame = _rounded(frame)
    for name in frame.columns:
        if pd.api.types.is_string_dtype(frame[name]):
            frame[name] = frame[name].map(_no_formula)
    return frame.to_csv(index=False, lineterminator="\n")


def _rounded(frame: pd.DataFrame) -> pd.DataFrame:
    """To four decimals. An error may be of any size, so its line or column keeps seven digits."""
    rounded = frame.round(4)
    of_errors = (
        ~frame["metric"].isin(_PERCENTAGES) if "metric" in frame else pd.Series(False, frame.index)
    )
    for name in frame.select_dtypes("floating"):
        if (chosen := of_errors | str(name).endswith("rmse")).any():
            rounded[name] = rounded[name].mask(chosen, frame[name].map(significant))
    return rounded


def _no_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value
