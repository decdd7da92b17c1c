"""Two methods or variants against each other, on each board that they share and overall."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from tdgbench.core.metrics import METRICS
from tdgbench.plugins.datasets import shipped_datasets
from tdgbench.ranking.entries import Entry, difference
from tdgbench.ranking.inference import ALPHA, Interval, over_periods, p_over_sets
from tdgbench.ranking.rating import as_skill, clipped, log_ratio, skill_interval
from tdgbench.ranking.scopes import suite_of
from tdgbench.store.schema import Board

OWN_DATA = "own"
FINEST_P = 0.001  # a few periods or sets say nothing of a distribution's far tail


class Lead(NamedTuple):
    """Of the first over the second. Its `p` is two-sided, and corrected for nothing."""

    size: float
    interval: Interval | None
    p: float | None
    first_is_ahead: bool

    @property
    def winner(self) -> int | None:
        """Which of the two is better beyond chance."""
        return int(not self.first_is_ahead) if self.p is not None and self.p <= ALPHA else None


class Pair(NamedTuple):
    first: Entry
    second: Entry

    @property
    def board(self) -> Board:
        own, other = self.first.key.board, self.second.key.board
        return own if own == other else own._replace(track="")

    @property
    def means(self) -> list[float]:
        return [entry.ood_avg.mean for entry in self if entry.ood_avg]

    @property
    def lead(self) -> Lead:
        """The difference of their scores, against its spread over the periods and the seeds."""
        size = self.means[0] - self.means[1]
        is_ahead = METRICS[self.first.metric].merit(size) > 0
        if not (by_rows := difference(*self)):
            return Lead(size, None, None, is_ahead)
        own, other = map(by_target, self)
        by_period = defaultdict(list)
        for period, window in sorted(own.keys() & other.keys()):
            by_period[period].append(fmean(own[period, window]) - fmean(other[period, window]))
        estimate = over_periods(by_rows, list(by_period.values()))
        return Lead(size, estimate.interval(), max(estimate.p_not_zero(), FINEST_P), is_ahead)


class Overall(NamedTuple):
    """Its `lead` is the first's skill against the second."""

    suite: str
    protocol: str
    budget: str
    sets: int
    wins: int
    lead: Lead
    unclipped: float | None  # that skill, if the rating's limit bites


def shared(firsts: Sequence[Entry], seconds: Sequence[Entry]) -> list[Pair]:
    """Where both have a score in one setup, on whichever track."""
    others = {e.key.board._replace(track=""): e for e in seconds if e.ood_avg}
    found = ((e, others.get(e.key.board._replace(track=""))) for e in firsts if e.ood_avg)
    return [Pair(first, second) for first, second in found if second]


def overall(pairs: Sequence[Pair]) -> Iterator[Overall]:
    """For each suite, protocol and budget. The boards of one data set count once, as their mean."""
    shipped = shipped_datasets()[0]
    groups: dict[tuple[str, str, str], dict[str, list[float]]] = {}
    for pair in pairs:
        board, is_shipped = pair.board, pair.first.fits[0]["dataset_version"] is not None
        dataset = shipped.get(board.dataset) if is_shipped else None
        terms = suite_of(dataset) if dataset else OWN_DATA, board.protocol, board.budget
        groups.setdefault(terms, defaultdict(list))[board.dataset].append(log_ratio(*pair))
    for terms, by_set in sorted(groups.items()):
        losses = [fmean(map(clipped, own)) for own in by_set.values()]
        loss, unclipped = fmean(losses), fmean(map(fmean, by_set.values()))
        one_sided = min(p_over_sets(losses), p_over_sets([-each for each in losses]))
        p = min(max(2 * one_sided, FINEST_P), 1) if len(losses) > 1 else None
        lead = Lead(as_skill(loss), skill_interval(losses, loss), p, loss < 0)
        wins = sum(each < 0 for each in losses)
        yield Overall(
            *terms, len(losses), wins, lead, None if unclipped == loss else as_skill(unclipped)
        )


def by_target(entry: Entry) -> dict[tuple[int, int], list[float]]:
    """Each seed's score, by period and window."""
    measured, scores = entry.measured(entry.metric), defaultdict(list)
    for fit in chain(*entry.by_seed):
        for target, value in zip(fit["targets"], measured[fit["seed"], fit["window"]], strict=True):
            if value is not None:
                scores[target["position"], fit["window"]].append(value)
    return scores
