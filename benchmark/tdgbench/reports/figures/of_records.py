"""The figures that need only records: those of a board, and those of a rating."""

from collections.abc import Collection, Iterator, Sequence

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.ranking.entries import Boards
from tdgbench.ranking.marks import contenders
from tdgbench.ranking.rating import Rating, widest
from tdgbench.ranking.scopes import CHOSEN
from tdgbench.reports import cells
from tdgbench.reports.figures import over_time, scatter
from tdgbench.reports.figures.gallery import Sketch
from tdgbench.reports.figures.lineup import Lineup
from tdgbench.reports.rating import title
from tdgbench.store.schema import board_words

OF_RATINGS = {"cost": scatter.cost, "level": scatter.level}
OF_BOARDS = {
    "pareto": scatter.pareto,
    "age": over_time.age,
    "heat-map": over_time.heat_map,
    "gap": over_time.gap,
    "horizon": over_time.horizon,
}
OF_RECORDS = [*OF_RATINGS, *OF_BOARDS]


def sketches(
    names: Sequence[str], boards: Boards, ratings: list[Rating], methods: Collection[str] = ()
) -> Iterator[Sketch]:
    """These figures, wherever they suit. If they hold only some `methods`, their files say so."""
    for rating in widest(ratings):
        sets = [board.dataset for board in rating.boards] if rating.suite == CHOSEN else []
        words = [rating.track, rating.metric, *sets, *sorted(methods)]
        words = [word for word in words if word not in ("", SOURCES_ONLY)]
        kept = [own for own in rating.standings if not methods or own.method in methods]
        for name in (name for name in names if name in OF_RATINGS):
            if analysis := OF_RATINGS[name](rating._replace(standings=kept)):
                yield Sketch(name, analysis, rating.name, title(rating), words)
    for board, entries in boards.items():
        lineup = Lineup([r for r in contenders(entries) if not methods or r.key.method in methods])
        # The others take a target's distance from the first sources for the model's age.
        suited = ["pareto"] if entries[0].key.retrain else OF_BOARDS
        for name in (name for name in names if name in suited and lineup.entries):
            if analysis := OF_BOARDS[name](lineup):
                metric, usual = lineup.metric.name, (SOURCES_ONLY, entries[0].lead_metric)
                words = [*board_words(board), board.track, metric, *sorted(methods)]
                words = [word for word in words if word not in usual]
                heading = f"{cells.data_name(board)}: {name}; {cells.terms(board, '')}"
                yield Sketch(name, analysis.by(metric), board.dataset, heading, words)
