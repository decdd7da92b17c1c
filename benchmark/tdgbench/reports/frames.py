"""The leaderboard as a DataFrame, and CSV text of it and of the single scores."""

import csv
import io
from collections.abc import Iterable

import pandas as pd

from tdgbench.records.metrics import METRICS
from tdgbench.records.schema import Board, DomainScore
from tdgbench.reports.inference import Interval
from tdgbench.reports.rows import Boards, Row, Spread

_ROW_COLUMNS = [*Board._fields, "method", "variant"]
LEADERBOARD_COLUMNS = [
    *_ROW_COLUMNS,
    *("rank", "status", "provisional", "near_best", "beats_erm", "seeds", "trials", "metric"),
    *("ood_avg", "ood_avg_std", "ood_avg_low", "ood_avg_high"),
    *("ood_wrt", "ood_wrt_std", "id_avg", "id_avg_std"),
    *("train_seconds", "timing_caveat", "own_budget", "first_labels_only", "reason"),
]
SCORE_COLUMNS = [
    *_ROW_COLUMNS,
    *("seed", "window", "target", "rows"),
    *(name.replace("-", "_") for name in METRICS),
    "log_loss",
]
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_WHOLE_NUMBERS = dict.fromkeys(["horizon", "history", "rank"], "Int64")
_FIGURES = dict.fromkeys(
    (name for name in LEADERBOARD_COLUMNS if name.startswith(("ood_", "id_", "train_"))), "float64"
)


def _identity(row: Row) -> tuple:
    return *row.key.board, row.key.method, row.key.variant


def leaderboard_frame(boards: Boards) -> pd.DataFrame:
    """One line for each row of each board."""

    def pair(figures: Spread | Interval | None) -> tuple[float | None, float | None]:
        return figures or (None, None)

    lines = [
        (
            *_identity(row),
            *(row.rank, row.status, row.provisional, row.near_best, row.beats_erm),
            *(row.seeds, row.trials, row.metric),
            *(*pair(row.ood_avg), *pair(row.interval), *pair(row.ood_wrt), *pair(row.id_avg)),
            *(row.train_seconds, row.timing_caveat),
            *(row.own_budget, row.first_labels_only, row.reason),
        )
        for rows in boards.values()
        for row in rows
    ]
    frame = pd.DataFrame(lines, columns=LEADERBOARD_COLUMNS)
    return frame.astype(_WHOLE_NUMBERS | _FIGURES)


def scores_text(boards: Boards) -> str:
    """CSV with a line for each current fit and target, written without pandas for its length."""
    lines = [_csv_line(SCORE_COLUMNS)]
    for rows in boards.values():
        for row in sorted(rows, key=lambda row: row.key[1:]):
            identity = _csv_line(_identity(row))
            for fit in row.fits:
                start = f"{identity},{fit['seed']},{fit['window']}"
                lines += [f"{start},{_figures(target)}" for target in fit["targets"]]
    return "\n".join(lines) + "\n"


def _figures(target: DomainScore) -> str:
    values = [metric(target) for metric in METRICS.values()] + [target["log_loss"]]
    figures = ",".join(["" if value is None else f"{value:.4f}" for value in values])
    return f"{target['position']},{sum(target['support'])},{figures}"


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_no_formula, values))
    return line.getvalue().removesuffix("\r\n")


def csv_text(frame: pd.DataFrame) -> str:
    """CSV in which no text can become a spreadsheet's formula."""
    frame = frame.round(4)
    for name in frame.columns:
        if pd.api.types.is_string_dtype(frame[name]):
            frame[name] = frame[name].map(_no_formula)
    return frame.to_csv(index=False, lineterminator="\n")


def _no_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA) else value
