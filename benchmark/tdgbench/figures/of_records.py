"""The figures that need only a board's records."""

from collections.abc import Iterator, Sequence

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.figures import over_time
from tdgbench.figures.gallery import Sketch
from tdgbench.figures.lineup import Lineup
from tdgbench.figures.pareto import pareto
from tdgbench.records.schema import board_words
from tdgbench.reports import cells
from tdgbench.reports.ranking import contenders
from tdgbench.reports.rows import Boards

OF_RECORDS = {
    "pareto": pareto,
    "age": over_time.age,
    "heat-map": over_time.heat_map,
    "gap": over_time.gap,
    "horizon": over_time.horizon,
}


def sketches(names: Sequence[str], boards: Boards) -> Iterator[Sketch]:
    """These figures, for each board that suits them."""
    for board, rows in boards.items():
        lineup = Lineup(contenders(rows))
        for name in names if lineup.rows else ():
            if analysis := OF_RECORDS[name](lineup):
                usual = (SOURCES_ONLY, "accuracy")
                unusual = [word for word in (board.track, lineup.metric) if word not in usual]
                stem = "-".join([name, *board_words(board), *unusual]).replace("=", "-")
                title = f"{cells.data_name(board)}: {name}; {cells.terms(board, '')}"
                yield Sketch(name, analysis, board.dataset, title, stem)
