"""The figures with a point for each method: its merit against its cost, and its skill in parts."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from textwrap import fill, shorten
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from tdgbench.ranking.costs import ERM, costs_of, pooled
from tdgbench.ranking.entries import Entry
from tdgbench.ranking.rating import Rating
from tdgbench.reports import cells, costs
from tdgbench.reports.figures.canvas import Analysis
from tdgbench.reports.figures.lineup import MOST_NAMED, Lineup, colours_of
from tdgbench.reports.points import (
    Point,
    Scatter,
    level_against_rest,
    score_against_time,
    skill_against_time,
)

_LABEL_PLACES = [(right, up) for up in (0, 8, -8, 17, -17, 26, -26, 35, -35) for right in (6, -6)]
_NEAR = 6  # of those places
_CROWD = 20  # more points need a larger figure, or most go unnamed


def pareto(lineup: Lineup) -> Analysis | None:
    if not (scatter := score_against_time(lineup.entries)):
        return None
    rows = {cells.name(entry): [entry] for entry in lineup.entries}
    front = {point.name for point in scatter.points if point.on_front}
    lines = [
        (name, e.cost and e.cost.seconds, e.ood_avg.mean, name in front, *pooled([e]))
        for name, (e,) in rows.items()
        if e.ood_avg
    ]
    columns = ["method", "fit_seconds", "ood_avg", "on_front", "time_vs_erm", "time_is_rough"]
    table = pd.DataFrame(lines, columns=columns).sort_values("time_vs_erm", kind="stable")
    return Analysis(table, table[table.on_front], _drawing(scatter, rows, "a time"))


def cost(rating: Rating) -> Analysis | None:
    columns = {"x": "time_vs_erm", "rough": "time_is_rough", "on_front": "on_front"}
    return _of_rating(rating, skill_against_time(rating), columns, "a time")


def level(rating: Rating) -> Analysis | None:
    columns = {"x": "skill_from_level", "y": "skill_beyond_level"}
    return _of_rating(rating, level_against_rest(rating), columns, "a skill beyond the level")


def _of_rating(
    rating: Rating, scatter: Scatter | None, names: dict[str, str], needed: str
) -> Analysis | None:
    """`names` are those in its table of some fields of a point."""
    if not scatter:
        return None
    names = {"name": "method", "merit": "skill", **names}
    table = pd.DataFrame(scatter.points)[[*names]].rename(columns=names)
    rows = {own.name: own.rows for own in rating.standings}
    drawing = _drawing(scatter, rows, f"a rank or {needed}")
    return Analysis(table, table.nlargest(MOST_NAMED, "skill"), drawing)


def _drawing(
    scatter: Scatter, rows: Mapping[str, list[Entry]], needed: str
) -> Callable[[Figure], None]:
    """`rows` are those of each method, from the best down, even if it lacks what is `needed`."""
    drawn = {point.name for point in scatter.points}
    colours = colours_of({name: own[0] for name, own in rows.items() if name in drawn})
    notes = []
    if beyond := [scatter.label(point) for point in scatter.points if scatter.is_beyond(point)]:
        notes.append(f"Triangles lie beyond the axes: {'; '.join(beyond)}.")
    if absent := ", ".join(name for name in rows if name not in drawn):
        notes.append(f"Not drawn, for lack of {needed}: {shorten(absent, 200)}.")
    if any(point.rough for point in scatter.points):
        notes.append(f"Hollow: the time is rough, as {costs.ROUGH}")
    if scatter.x.log:
        notes.append("Bars are 95% intervals. On the dotted line, none is beaten on both axes.")
        notes.append(costs.origin(each for name in drawn for each in costs_of(rows[name])))
    return partial(_draw, scatter, colours, notes)


def _draw(scatter: Scatter, colours: dict[str, str], notes: Sequence[str], figure: Figure) -> None:
    axes, (x, y, points) = figure.subplots(), scatter
    figure.set_size_inches((8.4, 6.8) if len(points) > _CROWD else (6.4, 4.2))
    axes.set(xscale="log" if x.log else "linear", xlim=x[1:3], ylim=y[1:3])
    axes.set(xlabel=x.title, ylabel=y.title)
    if x.log:
        _mark_ratios(axes)
    figure.supxlabel("\n".join(fill(note, 112) for note in notes), fontsize=7, color="0.3")
    if front := [scatter.place(point) for point in points if point.on_front]:
        axes.step(*zip(*front, strict=True), where="post", color="0.4", lw=0.8, linestyle=":")
    for point in reversed(points):  # of several in one place, the one that is named comes on top
        place, colour = scatter.place(point), colours.get(point.name, "0.65")
        if point.name == ERM:
            axes.axhline(place[1], color="0.85", linewidth=0.8, zorder=0)
            axes.axvline(place[0], color="0.85", linewidth=0.8, zorder=0)
        if point.interval and point.name in colours:
            axes.vlines(place[0], *point.interval, colour, linewidth=0.8, alpha=0.5)
        look: Any = {"color": colour, "mfc": "w" if point.rough else colour, "markersize": 5}
        layer = 3 + (point.name in colours)
        axes.plot(*place, _marker(scatter, point), **look, zorder=layer, clip_on=False)
    _label(axes, scatter, colours)


def _marker(scatter: Scatter, point: Point) -> str:
    """At an edge, it points to where it belongs."""
    x, y = scatter.place(point)
    if point.y != y:
        return "^" if point.y > y else "v"
    if point.x != x:
        return ">" if point.x > x else "<"
    return "o"


def _mark_ratios(axes: Axes) -> None:
    low, high = axes.get_xlim()
    if high / low < 1000:  # so short an axis may hold no power of ten
        marks = (1, 1.2, 1.5, 2, 3, 5, 7) if high / low < 10 else (1, 2, 5)
        axes.xaxis.set_major_locator(LogLocator(subs=marks))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.tick_params(which="minor", labelbottom=False)


def _label(axes: Axes, scatter: Scatter, colours: dict[str, str]) -> None:
    """Give each name the nearest free place by its point. In a crowd, the lesser ones get none."""
    axes.figure.draw_without_rendering()  # type: ignore[union-attr]
    taken = [dot.get_window_extent() for dot in axes.lines if dot.get_marker() != "None"]
    inside = axes.get_window_extent().padded(2)
    for point in sorted(scatter.points, key=lambda p: (p.name not in colours, not p.on_front)):
        place, colour = scatter.place(point), colours.get(point.name, "0.4")
        matters = point.name in colours or point.on_front
        look: Any = {"textcoords": "offset points", "color": colour, "in_layout": False}
        text, size = (scatter.label(point), 9) if matters else (point.name, 7)
        label = axes.annotate(text, place, (0, 0), size=size, **look)
        # Level with a point on the front runs the front's line.
        for right, up in _LABEL_PLACES[2 if point.on_front else 0 : None if matters else _NEAR]:
            label.set(position=(right, up), ha="left" if right > 0 else "right", va="center")
            box = label.get_window_extent()
            if not box.count_overlaps(taken) and all(inside.contains(*xy) for xy in box.corners()):
                taken.append(box)
                if up:
                    thread = {"arrowstyle": "-", "color": colour, "lw": 0.4, "shrinkA": 0}
                    axes.annotate("", place, (right, up), arrowprops=thread, **look)
                break
        else:
            # One at an edge is named in the footnote.
            label.set(position=(6, 0), ha="left", visible=matters and not scatter.is_beyond(point))
