"""The points and axes of the figures of cost and of level."""

from math import log

import pytest
from matplotlib.figure import Figure

from support.records import BOARD, rows_of, seed_records
from tdgbench.ranking.entries import Cost
from tdgbench.ranking.rating import Rating, Standing
from tdgbench.reports.figures.scatter import cost
from tdgbench.reports.points import level_against_rest, score_against_time, skill_against_time
from tdgbench.store.ledger import shipped_fingerprints


def board(**methods):
    """Each method's accuracy, and its time over ERM's."""
    codes = shipped_fingerprints(methods)
    fits = (seed_records(n, [[own[0]]], code=codes.get(n, "abc")) for n, own in methods.items())
    rows = rows_of([fit for (fit,) in fits])
    for name, row in rows.items():
        row.cost = Cost(methods[name][1], None, 1, "here", False)
    return score_against_time(list(rows.values()))


def test_a_far_worse_method_lies_at_the_edge_and_says_where_it_belongs():
    scatter = board(best=(87, 2), close=(81, 0.6), erm=(80, 1), majority=(40, 0.0007))
    assert 78 < scatter.y.low < 80 < 87 < scatter.y.high < 89 and 0.5 < scatter.x.low < 0.6
    majority, *others = scatter.points
    assert scatter.place(majority) == (scatter.x.low, scatter.y.low)
    assert scatter.label(majority) == "majority (at 0.0007, 40)"
    assert [scatter.label(point) for point in others] == ["close", "erm", "best"]
    assert [point.on_front for point in scatter.points] == [True, True, False, True]


def test_a_poor_method_does_not_stretch_the_axis_of_time_but_a_good_one_does():
    others = {"best": (97, 4), "close": (71, 2), "erm": (68, 1)}
    assert board(**others, majority=(51, 0.0004)).x.low > 0.15
    assert board(**others, quick=(80, 0.02)).x.low < 0.02


def test_erm_stays_within_the_axes_however_far_behind_it_is():
    scatter = board(a=(99, 2), b=(98, 3), c=(97, 4), erm=(60, 1))
    assert len(scatter.points) == 4 and not any(map(scatter.is_beyond, scatter.points))


def rating(**methods):
    """Each method's error over ERM's on four sets, and its time over ERM's."""
    boards = [BOARD._replace(dataset=name) for name in "abcd"]
    standings = []
    for name, (errors, time) in methods.items():
        code = shipped_fingerprints([name]).get(name, "abc")
        row = rows_of(seed_records(name, [[80]], code=code))[name]
        row.cost = Cost(time, None, 1, "here", False)
        losses = dict(zip(boards, map(log, errors), strict=True))
        standings.append(Standing(name, dict.fromkeys(boards, row), losses, rank=1))
    return Rating("", "", "", "", dict.fromkeys(boards, ()), standings, [], [])


def test_only_a_leaders_interval_stretches_the_axis_of_skill():
    best, quick = ([0.8, 0.9, 0.9, 1], 2), ([0.6, 1, 1, 1.8], 0.1)
    scatter = skill_against_time(rating(best=best, erm=([1] * 4, 1), quick=quick))
    quick, _, best = scatter.points
    assert quick.on_front and scatter.y.low < quick.y
    assert (
        quick.interval.low < scatter.y.low < best.interval.low < best.interval.high < scatter.y.high
    )


def test_a_figure_says_that_a_method_is_left_out_for_lack_of_a_rank():
    own = rating(best=([0.9] * 4, 2), erm=([1] * 4, 1), partial=([0.5] * 4, 1))
    own.standings[-1].rank = None
    cost(own).draw(figure := Figure())
    assert "for lack of a rank or a time: partial." in figure.get_supxlabel()


def test_the_two_parts_of_a_skill_multiply():
    standings = [
        Standing(name, {}, {BOARD: log(whole)}, {BOARD: log(rest)}, rank=1)
        for name, whole, rest in [("m", 0.72, 0.9), ("erm", 1, 1)]
    ]
    point, _ = level_against_rest(Rating("", "", "", "", {}, standings, [], [])).points
    assert (point.x, point.y) == pytest.approx((20, 10))
