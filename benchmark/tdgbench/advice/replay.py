"""Runs the fits of a question that have no record yet."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tdgbench import __version__
from tdgbench.advice.design import MOST_ROWS
from tdgbench.core.errors import NotApplicable
from tdgbench.core.messages import warn
from tdgbench.core.metrics import Metric, mean, score_of
from tdgbench.core.problem import Regression
from tdgbench.core.progress import progress
from tdgbench.core.protocol import Window
from tdgbench.data.cache import remembered
from tdgbench.data.thinning import thinned
from tdgbench.model.evaluate import evaluate
from tdgbench.model.reliance import reliance_job
from tdgbench.plugins.methods import MethodInfo
from tdgbench.runs.plan import UNTUNED, Plan, PlannedEntry, PlannedFit, Tuned
from tdgbench.runs.setup import Setup
from tdgbench.runs.sweep import keep
from tdgbench.runs.workers import Workers
from tdgbench.store.ledger import Ledger
from tdgbench.store.predictions import PredictionStore
from tdgbench.store.records import RecordStore
from tdgbench.store.schema import Record


class Candidate(NamedTuple):
    """A method in some windows. In a stream, `retrain` is its policy."""

    method: MethodInfo
    windows: Sequence[Window]
    retrain: str | None = None
    seeds: int = 1


@dataclass
class Tried:
    """The records of a candidate's windows, in their order; or why it has none."""

    fits: list[Record] = field(default_factory=list)
    repeats: list[Record] = field(default_factory=list)  # with further seeds
    problem: str = ""

    @property
    def seconds(self) -> float:
        return sum(fit["train_seconds"] for fit in self.fits)

    @property
    def updates(self) -> int:
        return len(self.fits[0].get("retrained", self.fits[1:]))


@dataclass(frozen=True)
class Replay:
    setup: Setup  # with all the rows
    metric: Metric
    workers: Workers
    store: RecordStore
    undoes_log: bool = False  # the models learn logarithms, and are scored on the amounts

    def run(self, title: str, candidates: Mapping[Any, Candidate], rows: int | None = None) -> dict:
        """What was `Tried`, by the same keys. With `rows`, each fit trains on about so many."""
        tried, ledger, pending = {key: Tried() for key in candidates}, Ledger.of(self.store), []
        entries: dict[Hashable, list[PlannedEntry]] = {}
        kept = PredictionStore(self.store).has if self.undoes_log else bool
        for key, (method, windows, policy, seeds) in candidates.items():
            setups = [replace(self.sample.only(each), source_rows=rows) for each in windows]
            plan = Plan(
                setups, [method], {}, seeds, None, ledger, _untuned, retrain=policy, suffices=kept
            )
            if refusal := plan.entries[0].refusal:
                tried[key].problem = refusal["reason"]
            else:
                entries[key] = plan.entries
                pending += plan.pending
        with progress(title, len(pending)) as advance:
            for fit, outcome in self.workers.run(pending, evaluate):
                keep(fit, outcome, self.store)
                advance()
        ledger = Ledger.of(self.store)
        for key, own in entries.items():
            for record in (r for each in own for r in ledger.fits(each.key, each.recipe).values()):
                if "reason" in record:
                    tried[key].problem = record["reason"]
                else:
                    fits = tried[key].repeats if record["seed"] else tried[key].fits
                    fits.append(self._on_amounts(record) if self.undoes_log else record)
        return tried

    def reliance(self, method: MethodInfo, window: Window) -> dict[str, float]:
        """Each column's share in what this fit leans on. It has no record, so it is cached."""
        fit = PlannedFit(PlannedEntry(self.sample.only(window), method, {}), window, seed=0)

        def measured() -> dict[str, float]:
            ((_, found),) = self.workers.run([fit], reliance_job)
            if isinstance(found, dict):
                raise NotApplicable(found["reason"])  # so that no failure is cached
            return dict(found)

        try:
            moves = remembered("reliance", (fit.key, __version__), dict[str, float], measured)
        except NotApplicable as reason:
            warn(f"What {method.name} leans on could not be measured: {reason}")
            return {}
        return {name: move / (sum(moves.values()) or 1) for name, move in moves.items()}

    def by_period(self, tried: Mapping[Hashable, Tried]) -> pd.DataFrame:
        """Scores, with a column for each candidate that went through. No line has a gap."""
        columns = {
            key: {t["position"]: self.metric(t) for fit in each.fits for t in fit["targets"]}
            for key, each in tried.items()
            if not each.problem
        }
        return pd.DataFrame(columns, dtype=float).dropna()

    def by_fit(self, tried: Mapping[Hashable, Tried]) -> pd.DataFrame:
        """Likewise. The periods that one fit predicts share its luck, so they make one line."""
        columns = {
            key: {fit["window"]: self.score(fit) for fit in each.fits}
            for key, each in tried.items()
            if not each.problem
        }
        return pd.DataFrame(columns, dtype=float).dropna()

    def score(self, fit: Record) -> float | None:
        return mean(map(self.metric, fit["targets"]))

    @cached_property
    def sample(self) -> Setup:
        sequence = self.setup.sequence
        some = thinned(sequence, MOST_ROWS / len(sequence.labels), range(1, len(sequence) + 1))
        return replace(self.setup, sequence=some, scope="targets")

    def _on_amounts(self, fit: Record) -> Record:
        kept, layout = PredictionStore(self.store).of(fit), self.setup.sequence.layout
        assert kept and layout
        y, predicted = map(layout.in_own_units, (kept.label, kept.predicted))
        rows = {int(at): kept.position == at for at in np.unique(kept.position)}
        targets = [score_of(y[own], predicted[own], Regression(), at) for at, own in rows.items()]
        return fit | {"targets": targets}


def _untuned(setup: Setup, method: MethodInfo) -> Tuned:
    return UNTUNED
