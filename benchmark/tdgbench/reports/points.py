"""The points and axes of the figures of cost and of level, for `plot` and the web page alike."""

import math
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from tdgbench.core.metrics import METRICS
from tdgbench.ranking.costs import ERM, pooled
from tdgbench.ranking.entries import Entry
from tdgbench.ranking.inference import Interval
from tdgbench.ranking.marks import score
from tdgbench.ranking.rating import Rating
from tdgbench.reports import cells

_TIME = "training time, as a multiple of ERM's"
_QUICKEST = 0.01  # of ERM's time: less makes no difference to anyone
_QUICKER = 4  # than all the better half: the room that the others get
_MARGIN = 0.08  # of an axis, at each end


class Point(NamedTuple):
    name: str
    x: float
    y: float
    merit: float  # its skill or its score, with the sign that makes higher better
    interval: Interval | None = None  # of y
    rough: bool = False  # its time is
    on_front: bool = False  # no other is both as quick and as good


class Axis(NamedTuple):
    title: str
    low: float
    high: float
    log: bool = False

    def nearest(self, value: float) -> float:
        return min(max(value, self.low), self.high)


class Scatter(NamedTuple):
    """The axes cover the good methods. A point beyond them is drawn at the edge, and says so."""

    x: Axis
    y: Axis
    points: list[Point]

    def place(self, point: Point) -> tuple[float, float]:
        return self.x.nearest(point.x), self.y.nearest(point.y)

    def is_beyond(self, point: Point) -> bool:
        return self.place(point) != (point.x, point.y)

    def label(self, point: Point) -> str:
        where = f" (at {point.x:.3g}, {point.y:.3g})" if self.is_beyond(point) else ""
        return point.name + where


def skill_against_time(rating: Rating) -> Scatter | None:
    """Of the ranked methods that have a cost, if there are two."""
    points = []
    for own in rating.standings:
        ratio, rough = pooled(own.rows)
        if own.rank and ratio is not None:
            points.append(Point(own.method, ratio, own.skill, own.skill, own.interval, rough))
    return _against_time(points, "skill: % of ERM's error removed")


def score_against_time(entries: Sequence[Entry]) -> Scatter | None:
    """Of a board's rows that have a score and a cost, if there are two."""
    points = [
        Point(cells.name(e), e.cost.ratio, e.ood_avg.mean, score(e), e.interval, e.cost.rough)
        for e in entries
        if e.cost and e.ood_avg
    ]
    return _against_time(points, f"OOD_Avg, {METRICS[entries[0].metric].label}")


def level_against_rest(rating: Rating) -> Scatter | None:
    """Each ranked method's skill in two parts, whose shares of ERM's error multiply to its own."""
    points = [
        Point(own.method, 100 - 100 * (100 - own.skill) / (100 - rest), rest, own.skill)
        for own in rating.standings
        if own.rank and (rest := own.skill_beyond_level) is not None
    ]
    if len(points) < 2:
        return None
    good = _good(points)
    x = _axis("skill from the level", [0, *(point.x for point in good)])
    return Scatter(x, _axis("skill beyond the level", [0, *(point.y for point in good)]), points)


def _against_time(points: list[Point], title: str) -> Scatter | None:
    """Its points come from the quickest to the slowest."""
    if len(points) < 2:
        return None
    best, marked = -math.inf, []
    for point in sorted(points, key=lambda point: (point.x, -point.merit)):
        marked.append(point._replace(on_front=point.merit > best))
        best = max(best, point.merit)
    good = _good(marked)
    middle = median(point.merit for point in points)
    quickest = min(point.x for point in points if point.merit >= middle or point.name == ERM)
    least = max(quickest / _QUICKER, _QUICKEST)
    logs = _axis(_TIME, [math.log(max(point.x, least)) for point in good])
    x = Axis(_TIME, math.exp(logs.low), math.exp(logs.high), log=True)
    leaders = (point for point in good if point.on_front and point.merit >= middle)
    ends = [end for point in leaders for end in point.interval or ()]
    return Scatter(x, _axis(title, [*(point.y for point in good), *ends]), marked)


def _good(points: list[Point]) -> list[Point]:
    """Those at most twice as far behind the best as the median is, or as ERM is."""
    merits = [point.merit for point in points]
    middle = min([median(merits), *(point.merit for point in points if point.name == ERM)])
    least = middle - (max(merits) - middle)
    # Two points need no limit, and the rounding of their median must not set one.
    return [point for point in points if point.merit >= least or len(points) == 2]


def _axis(title: str, values: Sequence[float]) -> Axis:
    margin = _MARGIN * (max(values) - min(values)) or 1
    return Axis(title, min(values) - margin, max(values) + margin)
