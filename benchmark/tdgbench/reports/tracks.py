"""Shows the two tracks of one task together. Each stays ranked on its own."""

from dataclasses import replace

from tdgbench.core.method import SOURCES_ONLY, UNLABELLED_TARGET
from tdgbench.reports.rows import Boards


def side_by_side(boards: Boards) -> Boards:
    """Sources-only rows become references for the other track, or list it as not applicable."""
    shown = dict(boards)
    for board, rows in boards.items():
        lower = board._replace(track=SOURCES_ONLY)
        if board.track != UNLABELLED_TARGET or lower not in boards:
            continue
        if all(row.status == "not-applicable" for row in rows):
            shown[lower] = [*boards[lower], *shown.pop(board)]
        else:
            references = [
                replace(row, rank=None, near_best=False, reference=True) for row in shown.pop(lower)
            ]
            shown[board] = [*rows, *references]
    return shown
