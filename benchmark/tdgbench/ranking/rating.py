"""The overall rating: the share of ERM's error that a method removes, on a typical data set."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from statistics import fmean
from typing import NamedTuple

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.core.metrics import METRICS, mean
from tdgbench.data.dataset import SUITE_VERSIONS
from tdgbench.ranking.entries import Boards, Entry, has_recorded
from tdgbench.ranking.inference import Interval, over_sets, p_over_sets
from tdgbench.ranking.marks import Claim, contenders, erm_among, mark, ranks
from tdgbench.ranking.scopes import ALL, DEV, Scope, boards_in, scopes, scopes_within
from tdgbench.store.schema import Board

LARGEST_RATIO = 2.0  # so that no nearly solved set decides the table
SETS_FOR_INTERVAL, SETS_FOR_MARKS = 4, 10
BEST_SETS = 3  # that a method is also rated without
MOST_DECLINED = 0.25  # of a table's sets
_NO_ERROR = 1e-12


@dataclass
class Standing:
    """A method in a rating. Its `log_ratios` are of its errors to ERM's."""

    method: str
    entries: dict[Board, Entry] = field(default_factory=dict)  # those that have a score
    log_ratios: dict[Board, float] = field(default_factory=dict)
    beyond_level: dict[Board, float] = field(default_factory=dict)  # losses, where recorded
    declined: int = 0
    filled: bool = False  # the sets that it declined count, as no better than ERM
    rank: int | None = None
    place: int = 0  # what its rank would be by its score alone
    provisional: bool = False
    near_best: bool = False
    beats_erm: bool = False
    variant: str = ""

    @property
    def name(self) -> str:
        return f"{self.method} {self.variant}".strip()

    @property
    def rows(self) -> list[Entry]:
        return list(self.entries.values())

    @cached_property
    def losses(self) -> dict[Board, float]:
        return {board: clipped(value) for board, value in self.log_ratios.items()}

    @property
    def loss(self) -> float:
        return self._mean(self.losses.values())

    @property
    def skill(self) -> float:
        return as_skill(self.loss)

    @property
    def skill_beyond_level(self) -> float | None:
        """Its skill once it and ERM are both given each target's true level."""
        if self.beyond_level.keys() != self.losses.keys():
            return None
        return as_skill(self._mean(self.beyond_level.values()))

    @property
    def unclipped(self) -> float | None:
        """Its skill without `LARGEST_RATIO`, if that limits it on any set."""
        if self.losses == self.log_ratios:
            return None
        return as_skill(self._mean(self.log_ratios.values()))

    @property
    def without_best_sets(self) -> float | None:
        rest = sorted(self.losses.values())[BEST_SETS:]
        return as_skill(self._mean(rest)) if len(rest) >= BEST_SETS else None

    @property
    def interval(self) -> Interval | None:
        return skill_interval(list(self.losses.values()), self.loss)

    @property
    def wins(self) -> int:
        return sum(loss < 0 for loss in self.losses.values())

    @property
    def worst(self) -> float:
        return as_skill(max(self.losses.values()))

    def _mean(self, losses: Collection[float]) -> float:
        own = fmean(losses)
        share = self.declined / (self.declined + len(losses)) if self.filled else 0
        return own + share * (max(own, 0) - own)


class Rating(NamedTuple):
    """One table. Its `boards` are those of its data sets on which ERM has a score."""

    suite: str
    task: str
    protocol: str
    track: str
    boards: Boards
    standings: list[Standing]
    without_erm: list[str]  # data sets on which only others have been run
    not_run: list[str]
    variants: Sequence[Standing] = ()  # made with `--set`: they get a skill, but no rank or mark

    @property
    def name(self) -> str:
        return f"{self.suite}-{DEV}" if self.protocol == DEV else self.suite

    @property
    def version(self) -> int | None:
        return SUITE_VERSIONS.get(self.suite)

    @property
    def metric(self) -> str:
        """The one that was asked for, if it stands in for the lead metric of any set."""
        entries = chain(*self.boards.values())
        return next((entry.metric for entry in entries if entry.metric != entry.lead_metric), "")

    def with_variants(self) -> "Rating":
        return self._replace(standings=[*self.standings, *self.variants], variants=())


def log_ratio(entry: Entry, base: Entry) -> float:
    """Of their errors."""
    assert entry.ood_avg and base.ood_avg
    return _log_ratio(entry.metric, entry.ood_avg.mean, base.ood_avg.mean)


def _log_ratio(metric: str, score: float, base: float) -> float:
    own, other = map(METRICS[metric].error, (score, base))
    return math.log(max(own, _NO_ERROR) / max(other, _NO_ERROR))


def clipped(log_ratio: float) -> float:
    limit = math.log(LARGEST_RATIO)
    return min(max(log_ratio, -limit), limit)


def as_skill(loss: float) -> float:
    return 100 * (1 - math.exp(loss))


def skill_interval(losses: Sequence[float], centre: float) -> Interval | None:
    if len(losses) < SETS_FOR_INTERVAL or not (estimate := over_sets(losses)):
        return None
    least, most = estimate._replace(mean=centre).interval()
    return Interval(as_skill(most), as_skill(least))


def ratings(boards: Boards, names: Collection[str] | None = None) -> list[Rating]:
    """For each scope with two data sets here, by the metrics that rank their boards."""
    wanted = scopes() if names is None else scopes_within(names, boards)
    tracks = dict.fromkeys([SOURCES_ONLY, *(b.track for b in boards if contenders(boards[b]))])
    found = [
        _rating(scope, track, main, boards)
        for scope in wanted
        if len(main := boards_in(scope, boards)) > 1
        for track in tracks
    ]
    return [
        each for each in found if each.standings or (each.task, each.track) == (ALL, SOURCES_ONLY)
    ]


def widest(ratings: Sequence[Rating]) -> list[Rating]:
    """Without those over a part of another's boards."""
    found: list[Rating] = []
    for rating in sorted(ratings, key=lambda rating: -len(rating.boards)):
        if rating.standings and not any(rating.boards.keys() <= r.boards.keys() for r in found):
            found.append(rating)
    return found


def _rating(scope: Scope, track: str, main: list[Board], boards: Boards) -> Rating:
    erms = {b._replace(track=track): erm for b in main if (erm := erm_among(boards[b]))}
    rated = {board: [entry.settled for entry in boards.get(board, [])] for board in erms}
    rated = rated if len(rated) > 1 else {}
    without_erm = [board.dataset for board in main if board._replace(track=track) not in erms]
    here = {board.dataset for board in main}
    not_run = [each.name for each in scope.datasets if each.name not in here]
    every = _standings(rated, erms)
    plain = [own for own in every if not own.variant]
    variants = [own for own in every if own.variant]
    return Rating(*scope[:3], track, rated, plain, without_erm, not_run, variants)


def rule_breakers(boards: Boards) -> list[Entry]:
    """Their methods are not rated."""
    return [entry for entry in contenders([*chain(*boards.values())]) if entry.broken_rules]


def _standings(boards: Boards, erms: dict[Board, Entry]) -> list[Standing]:
    by_name: dict[tuple[str, str], Standing] = {}
    barred = {e.key[1:3] for e in chain(*boards.values()) if e.ood_avg and e.broken_rules}
    for board, entries in boards.items():
        counterpart = METRICS[erms[board].metric].beyond_level
        base = _mean_by(counterpart, erms[board])
        for entry in (entry for entry in entries if entry.key[1:3] not in barred):
            method, variant = entry.key[1:3]
            own = by_name.setdefault((method, variant), Standing(method, variant=variant))
            own.declined += entry.status == "not-applicable"
            if entry.ood_avg:
                own.entries[board], own.log_ratios[board] = entry, log_ratio(entry, erms[board])
                own.provisional |= entry.provisional
                if base is not None and (score := _mean_by(counterpart, entry)) is not None:
                    own.beyond_level[board] = clipped(_log_ratio(counterpart, score, base))
    standings = [own for own in by_name.values() if own.losses]
    whole = []
    for own in standings:
        if len(own.losses) + own.declined == len(boards) >= own.declined / MOST_DECLINED:
            own.filled = bool(own.declined)
            whole += [] if own.variant else [own]
    whole.sort(key=lambda own: (own.loss, own.method))
    claims = list(map(_claim, whole))
    for own, claim, rank in zip(whole, claims, ranks(claims), strict=True):
        own.rank, own.place = rank, 1 + sum(other.merit > claim.merit for other in claims)
    if len(boards) >= SETS_FOR_MARKS:
        absent = Standing("erm", log_ratios=dict.fromkeys(boards, 0))  # from another track
        mark(whole, by_name.get(("erm", ""), absent), _p_better)
    return sorted(standings, key=lambda own: (not own.rank, own.rank, own.loss, own.name))


def _mean_by(metric: str, entry: Entry) -> float | None:
    """OOD_Avg by another metric, if there is one and the entry has it."""
    if not (metric and has_recorded(entry, metric)):
        return None
    values = entry.measured(metric)
    return mean(chain(*(values[fit["seed"], fit["window"]] for fit in chain(*entry.by_seed))))


def _claim(own: Standing) -> Claim:
    short = any(entry.short_of_seeds for entry in own.entries.values())
    seeds = sum(entry.seeds for entry in own.entries.values())
    return Claim(round(own.skill, 2), own.provisional, seeds if short else 0)


def _p_better(first: Standing, second: Standing) -> float:
    """Over the sets that both ran."""
    shared = (board for board in first.losses if board in second.losses)
    return p_over_sets([second.losses[board] - first.losses[board] for board in shared])
