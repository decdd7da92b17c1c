"""Tables with methods down and data sets across."""

from collections import defaultdict

from tdgbench.records.schema import Board
from tdgbench.reports import cells
from tdgbench.reports.rows import Boards
from tdgbench.reports.styles import Style


def overviews(boards: Boards, style: Style) -> list[str]:
    """One for each protocol, budget and track."""
    groups: dict[Board, Boards] = defaultdict(dict)
    for board, rows in boards.items():
        if plain := [row for row in rows if not row.key.variant]:
            groups[board._replace(dataset="", cut="", horizon=None, backbone="")][board] = plain
    return [_overview(common, group, style) for common, group in groups.items()]


def _overview(common: Board, boards: Boards, style: Style) -> str:
    horizons = {board.horizon for board in boards}
    if len(horizons) == 1:
        common = common._replace(horizon=horizons.pop())
    every_row = [row for rows in boards.values() for row in rows]
    in_order = sorted(every_row, key=lambda row: (row.reference, row.key.method))
    methods = list(dict.fromkeys(row.key.method for row in in_order))
    header, columns = ["method"], [methods]
    for board, rows in boards.items():
        for title, measure in cells.headline(rows).items():
            header.append(f"{cells.column_name(board, common, boards)} {title}")
            # The comparisons are of OOD_Avg.
            among = cells.OF_A_METHOD + cells.OF_A_SCORE * (measure is cells.average)
            texts = {
                r.key.method: cells.cell(r, measure, rows, cells.marks(r, among)) for r in rows
            }
            columns.append([texts.get(method, "not run") for method in methods])
    table = style.table(header, list(zip(*columns, strict=True)))
    return style.section(cells.terms(common, every_row[0].metric), [table], cells.legend(every_row))
