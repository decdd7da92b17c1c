"""Works out which fits a run needs, and turns their outcomes into records."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.core.protocol import Window
from tdgbench.core.settings import Settings, storable
from tdgbench.engine.job import Job
from tdgbench.engine.task import Task
from tdgbench.engine.variants import Overrides, variant_name, variants
from tdgbench.records.currency import Ledger, Recipe
from tdgbench.records.schema import FORMAT, Outcome, Record, RowKey, timestamp
from tdgbench.records.shards import WHOLE, Shard
from tdgbench.registry.methods import MethodEntry


class Tuned(NamedTuple):
    """What a search laid over a method's defaults, after how many trials, and how it scored."""

    settings: Settings
    trials: int
    scoring: Settings  # its `seeds` and `metric`, where they were not the usual

    def fields(self) -> Any:
        return {"trials": self.trials, "tuned": self.settings, "tuned_with": self.scoring}

    @classmethod
    def of(cls, record: Record) -> "Tuned":
        return cls(record.get("tuned", {}), record.get("trials", 0), record.get("tuned_with", {}))


UNTUNED = Tuned({}, 0, {})


@dataclass(frozen=True, eq=False)
class PlannedRow:
    """A method, or a variant of it, on a task."""

    task: Task
    method: MethodEntry
    changes: Settings
    tuned: Tuned = UNTUNED

    @cached_property
    def key(self) -> RowKey:
        board = self.task.board(self.method.track)
        return RowKey(board, self.method.name, variant_name(self.changes))

    @cached_property
    def number(self) -> int:
        """The same on every machine, whatever else is in the plan."""
        return zlib.crc32(repr(tuple(self.key)).encode())

    @cached_property
    def settings(self) -> Settings:
        return self.method.defaults | self.tuned.settings | self.changes

    @cached_property
    def recipe(self) -> Recipe:
        stored = {name: storable(value) for name, value in self.settings.items()}
        code, windows = self.method.code.fingerprint, self.task.data_by_window
        return Recipe(code, stored, windows, self.tuned.trials)

    @cached_property
    def refusal(self) -> Outcome | None:
        """The outcome of a row that the protocol rules out before it starts."""
        if self.method.track == SOURCES_ONLY or all(w.lends_target for w in self.task.budgets):
            return None
        reason = f"it needs the target's inputs, which {self.task.protocol_name} does not offer"
        return {"status": "not-applicable", "reason": reason}


@dataclass(frozen=True, slots=True)
class PlannedFit:
    row: PlannedRow
    window: Window
    seed: int

    def job(self, device: str) -> Job:
        row, task = self.row, self.row.task
        return Job(
            row.method.code,
            row.settings,
            self.window,
            self.seed,
            task.budgets[self.window],
            task.backbone,
            device,
        )

    def record(self, outcome: Outcome) -> Record:
        row, task, code = self.row, self.row.task, self.row.method.code
        return {
            "format": FORMAT,
            "finished": timestamp(),
            "board": row.key.board._asdict(),
            "method": row.key.method,
            "variant": row.key.variant,
            "seed": self.seed,
            "window": self.window.name,
            "windows": row.recipe.windows,
            "dataset_version": task.dataset.version,
            "generated": task.dataset.generated,
            "worst_case": task.protocol.worst_case,
            "code": code.fingerprint,
            "shipped": code.shipped,
            "revisions": task.revisions_for(code),
            "settings": row.recipe.settings,
            **row.tuned.fields(),
            "citation": row.method.citation,
            "caveat": row.method.caveat,
            "labelled_sources": row.method.labelled_sources,
            "arguments": {
                "methods": row.key.method if code.shipped else str(code.path),
                "datasets": list(task.dataset.arguments),
            },
            "budget_rows": task.budgets[self.window].rows,
            **outcome,
        }


class Plan:
    """The rows of a run, and those of their fits that have no current record."""

    def __init__(
        self,
        tasks: Sequence[Task],
        methods: Sequence[MethodEntry],
        overrides: Overrides,
        seeds: int,
        windows: Sequence[int] | None,
        ledger: Ledger,
        tuned: Callable[[Task, MethodEntry], Tuned],
        shard: Shard = WHOLE,
    ) -> None:
        self._ledger = ledger
        self.rows: list[PlannedRow] = []
        self.pending: list[PlannedFit] = []
        self.have_succeeded: set[RowKey] = set()
        self.n_fits = 0
        changes = variants(methods, overrides)
        for task in tasks:
            chosen = {method.name: tuned(task, method) for method in methods}
            rows = [
                PlannedRow(task, method, each, chosen[method.name])
                for method in methods
                for each in changes[method.name]
            ]
            stored = {row: ledger.fits(row.key, row.recipe) for row in rows}
            selected = task.select(windows)
            self.rows += rows
            self.have_succeeded |= {
                row.key for row in rows if any(r["status"] == "ok" for r in stored[row].values())
            }
            # Seed by seed, so that a run cut short leaves whole seeds and the time left is steady.
            # Then row by row, since a worker is replaced when it leaves an outside method.
            for seed in range(seeds):
                for row in rows:
                    # One record is enough to say that a row is ruled out.
                    for window in selected[: int(seed == 0)] if row.refusal else selected:
                        if not shard.holds(row.number + seed * len(task.budgets) + window.name):
                            continue
                        self.n_fits += 1
                        record = stored[row].get((seed, window.name))
                        if record is None or record["status"] == "failed":
                            self.pending.append(PlannedFit(row, window, seed))

    def reinstatements(self) -> Iterator[Record]:
        """Fresh copies of records that an undone edit of a user's file has made current again.

        Reports take the newest record's word for a user's code and data, and for the tuning, so it
        must be said anew. The same goes for a search that has kept a row's settings.
        """
        for row in self.rows:
            fits = self._ledger.fits(row.key, row.recipe)
            if fits and self._ledger.recipe(row.key) != row.recipe:
                yield {
                    **fits[min(fits)],
                    "finished": timestamp(),
                    "windows": row.recipe.windows,
                    **row.tuned.fields(),
                }
