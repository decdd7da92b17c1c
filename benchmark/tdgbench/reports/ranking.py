"""Puts a board's rows in order, and says which of their differences are more than chance."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import multimode
from typing import TYPE_CHECKING

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.reports.inference import p_value, significant

if TYPE_CHECKING:
    from tdgbench.reports.rows import Boards, Row

STATUSES = ("complete", "incomplete", "failed", "not-applicable", "stale")


def ranked(boards: Boards) -> Boards:
    """Set each row's rank and marks. Both tracks of a task are compared with the one ERM."""
    for board, rows in boards.items():
        for row in rows:
            row.rank = None
            row.provisional = row.tuned_more = row.near_best = row.beats_erm = False
        if rivals := contenders(rows):
            _rank(rivals)
            _mark_the_best(rivals)
            if erm := erm_among(boards.get(board._replace(track=SOURCES_ONLY), [])):
                for row, differs in _against(erm, rivals):
                    row.beats_erm = differs and score(row) > score(erm)
    return {board: sorted(rows, key=_place) for board, rows in boards.items()}


def contenders(rows: Sequence[Row]) -> list[Row]:
    return [row for row in rows if row.ood_avg and not row.key.variant]


def erm_among(rows: Sequence[Row]) -> Row | None:
    return next((row for row in contenders(rows) if row.key.method == "erm"), None)


def score(row: Row) -> float:
    """OOD_Avg as it is shown, to two decimals, so that equal figures tie."""
    return round(row.ood_avg.mean, 2) if row.ood_avg else -1


def usual_effort(rivals: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of seeds, and of trials among the rows that have those seeds."""
    seeds = max(multimode(row.seeds for row in rivals))
    return seeds, max(multimode(row.trials for row in rivals if row.seeds >= seeds))


def ranks(scores: Sequence[float], provisional: Sequence[bool]) -> list[int]:
    """From the highest score down. A provisional entry is never first, whatever it scores."""
    entries = list(zip(scores, provisional, strict=True))
    best = max((value for value, unsure in entries if not unsure), default=None)
    standing = [(unsure or value != best, -value) for value, unsure in entries]
    first = 2 if best is None else 1
    return [first + sum(other < own for other in standing) for own in standing]


def _rank(rivals: list[Row]) -> None:
    seeds, trials = usual_effort(rivals)
    provisional = [row.seeds < seeds or row.trials < trials for row in rivals]
    places = ranks(list(map(score, rivals)), provisional)
    for row, unsure, place in zip(rivals, provisional, places, strict=True):
        row.provisional, row.tuned_more, row.rank = unsure, row.trials > trials, place


def _mark_the_best(rivals: list[Row]) -> None:
    best = min(rivals, key=_place)
    for row, differs in _against(best, [row for row in rivals if not row.provisional]):
        best.near_best, row.near_best = True, not differs


def _against(base: Row, rivals: list[Row]) -> list[tuple[Row, bool]]:
    """Each other row that can be compared with `base`, and whether the two differ."""
    tests = [
        (row, p)
        for row in rivals
        if row is not base and row.scores and base.scores
        if (p := p_value(row.scores, base.scores)) is not None
    ]
    found = significant([p for _, p in tests])
    return [(row, differs) for (row, _), differs in zip(tests, found, strict=True)]


def _place(row: Row) -> tuple:
    by_rank = bool(row.key.variant), row.rank is None, row.rank
    return *by_rank, STATUSES.index(row.status), -score(row), row.key[1:]
