"""The figures of `plot` that train: those of a watched fit, and sweeps of the number of domains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say, warn
from tdgbench.core.protocol import Window
from tdgbench.engine.mapping import map_job
from tdgbench.engine.plan import Plan
from tdgbench.engine.pool import Workers
from tdgbench.engine.sweep import sweep
from tdgbench.engine.task import Task
from tdgbench.engine.tracing import trace_job
from tdgbench.engine.variants import Overrides
from tdgbench.figures import features, training
from tdgbench.figures.boundaries import boundaries
from tdgbench.figures.canvas import Analysis
from tdgbench.figures.domain_count import by_domain_count
from tdgbench.figures.gallery import Gallery, Saved, Sketch
from tdgbench.figures.refits import Refits
from tdgbench.records.currency import Ledger
from tdgbench.records.schema import Board, board_words
from tdgbench.registry.methods import MethodEntry
from tdgbench.reports import cells
from tdgbench.reports.standings import read_standings
from tdgbench.tuning.chosen import tuned_settings

# Each figure, and the job whose results it draws. Figures with the same job share its fits.
OF_FITS: dict[str, tuple[Callable[[Refits], Analysis], Callable]] = {
    "boundaries": (boundaries, map_job),
    "curves": (training.curves, trace_job),
    "pca": (features.pca, trace_job),
    "distance": (training.distance, trace_job),
    "drift": (features.drift, trace_job),
}
SWEEPS = ("domains", "look-back")


@dataclass
class FitPlotter:
    methods: Sequence[MethodEntry]
    overrides: Overrides
    seeds: int
    workers: Workers
    gallery: Gallery
    failures: int = 0

    def draw(
        self, names: Sequence[str], tasks: Sequence[Task], windows: Sequence[int] | None
    ) -> Iterator[Saved]:
        """The figures of one data set, whose `tasks` are its cuts."""
        if watched := [name for name in names if name in OF_FITS]:
            for task in tasks:
                for window in task.select(windows)[: None if windows else 1]:
                    yield from self._of_refits(watched, task, window)
        for name in names:
            if name in SWEEPS:
                yield from self._of_sweep(name, tasks if name == "domains" else _look_back(tasks))

    def _of_refits(self, names: Sequence[str], task: Task, window: Window) -> Iterator[Saved]:
        plan = self._plan([task], [window.name], Ledger([]))
        traces = {
            job: self._watch(plan, job) for job in dict.fromkeys(OF_FITS[n][1] for n in names)
        }
        for name in names:
            analyse, job = OF_FITS[name]
            if traces[job]:
                analysis = analyse(Refits(task.sequence, window, traces[job]))
                words = [task.protocol_name, str(window.name), *_unusual(task.board(""))]
                yield self._save(name, analysis, task, words)

    def _of_sweep(self, name: str, tasks: Sequence[Task]) -> Iterator[Saved]:
        store = self.gallery.store
        plan = self._plan(tasks, None, Ledger(store.read()))
        say(f"{counted(len(plan.pending), 'fit')} to train for the figure {name}.")
        self.failures += sweep(plan, store, self.workers)
        task_of = {row.key: row.task for row in plan.rows}
        rows = chain(*read_standings(store, "accuracy", baselines=False).own.values())
        scored = [(task_of[row.key], row) for row in rows if row.key in task_of and row.ood_avg]
        if scored:
            common = tasks[0].board("")._replace(cut="", history=None)
            yield self._save(name, by_domain_count(scored), tasks[0], _unusual(common))

    def _plan(self, tasks: Sequence[Task], windows: list[int] | None, ledger: Ledger) -> Plan:
        tuned = partial(tuned_settings, self.gallery.store)
        return Plan(tasks, self.methods, self.overrides, self.seeds, windows, ledger, tuned)

    def _watch(self, plan: Plan, job: Callable) -> dict[tuple[str, int], Any]:
        for fit in plan.pending:
            if refusal := fit.row.refusal:
                raise UsageError(
                    f"{fit.row.key.method}: {refusal['reason']}. Use --protocol gradual."
                )
        say(f"Watching {counted(len(plan.pending), 'fit')}.")
        results = dict(self.workers.run(plan.pending, job))
        traces = {}
        for fit in plan.pending:
            name, result = " ".join(fit.row.key[1:]).strip(), results[fit]
            if isinstance(result, dict):
                self.failures += result["status"] == "failed"
                warn(f"{name} is left out: {result.get('traceback', result['reason'])}")
            else:
                traces[name, fit.seed] = result
        return traces

    def _save(self, name: str, analysis: Analysis, task: Task, words: list[str]) -> Saved:
        board = task.board("")._replace(horizon=None, history=None)
        title = f"{board.dataset}: {name}; {cells.terms(board, '')}"
        return self.gallery.save(Sketch(name, analysis, board.dataset, title, words, {}))


def _unusual(board: Board) -> list[str]:
    """So that a trial run does not overwrite the figure of the usual board."""
    usual = (board.protocol, "standard", "mlp", "cnn")
    return [word for word in board_words(board._replace(horizon=None)) if word not in usual]


def _look_back(tasks: Sequence[Task]) -> list[Task]:
    """On the finest cut, the newest sources alone: so domains keep their size and their spacing."""
    finest = max(tasks, key=lambda task: len(task.sequence))
    return [finest.with_history(len(task.sequence) - 1) for task in tasks]
