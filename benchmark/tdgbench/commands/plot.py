"""`plot`: analyses of fits and of drift, each as a table and a figure."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from tdgbench.commands.arguments import as_list, one_of, require_at_least
from tdgbench.commands.data import DataSpecs
from tdgbench.commands.tasks import Terms, load_datasets, load_methods
from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say, warn
from tdgbench.core.method import SOURCES_ONLY
from tdgbench.core.protocol import ProtocolOptions
from tdgbench.engine.plan import Plan
from tdgbench.engine.pool import Workers
from tdgbench.engine.sweep import sweep
from tdgbench.engine.task import Task
from tdgbench.engine.tracing import Trace, trace_job
from tdgbench.engine.variants import Overrides
from tdgbench.figures import features, training
from tdgbench.figures.canvas import Analysis, save
from tdgbench.figures.horizon import horizon as score_by_domains
from tdgbench.figures.refits import Refits
from tdgbench.records.currency import Ledger
from tdgbench.records.store import RecordStore, file_name
from tdgbench.registry.methods import MethodEntry
from tdgbench.reports import cells
from tdgbench.reports.files import rewrite_reports
from tdgbench.reports.styles import TERMINAL
from tdgbench.tuning.chosen import tuned_settings

_OF_REFITS: dict[str, Callable[[Refits], Analysis]] = {
    "curves": training.curves,
    "pca": features.pca,
    "distance": training.distance,
    "drift": features.drift,
}
_SWEEPS = ("domains", "look-back")


def plot(
    figures: str | Sequence[str],
    methods: str | Path | Sequence[str | Path],
    datasets: DataSpecs,
    *,
    protocol: str = "eval-d",
    horizon: int | None = None,
    history: int | None = None,
    gap: int = 0,
    recut: Sequence[int] | None = None,
    windows: Sequence[int] | None = None,
    seeds: int = 1,
    budget: str = "standard",
    backbone: str | None = None,
    settings: Overrides | None = None,
    results: str | Path = "results",
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    timeout: float | None = None,
    show: bool = False,
    **data_options: Any,
) -> pd.DataFrame:
    """Write figures under the results folder, and return the paths of their files.

    `curves`, `pca`, `distance` and `drift` share one refit of each method, on the first window or
    the given `windows`. `domains` and `look-back` run the benchmark for each number in `recut`.
    The other arguments are those of `run`, and so is `attrs["failures"]`.
    """
    names = [
        one_of("figure", name, [*_OF_REFITS, *_SWEEPS]) for name in as_list(figures, "--figures")
    ]
    terms = Terms.of(protocol, ProtocolOptions(horizon, history, gap), budget, backbone)
    sweeps = [name for name in _SWEEPS if name in names]
    if sweeps and (terms.protocol != "gradual" or len(set(recut or ())) < 2 or history or gap):
        raise UsageError(
            f"The figure {sweeps[0]} needs --protocol gradual without --history or --gap, and "
            "several numbers of domains, as in --recut 3,5,9."
        )
    require_at_least(1, seeds=seeds)
    lines: list[tuple] = []
    with Workers(jobs, device, timeout) as workers:
        entries, broken = load_methods(methods, workers)
        by_dataset = [
            terms.tasks(loaded, recut, workers.own_device)
            for loaded in load_datasets(datasets, data_options, data_dir)
        ]
        plotter = _Plotter(entries, settings or {}, seeds, workers, RecordStore(results), show)
        plotter.store.require_writable()
        refitted = [name for name in _OF_REFITS if name in names]
        for tasks in by_dataset:
            for task in tasks if refitted else ():
                lines += plotter.of_refits(refitted, task, windows)
            for name in sweeps:
                lines += plotter.of_sweep(name, tasks if name == "domains" else _look_back(tasks))
    frame = pd.DataFrame(lines, columns=["dataset", "figure", "csv", "png", "pdf"])
    frame.attrs["failures"] = plotter.failures + broken
    return frame


def _look_back(tasks: Sequence[Task]) -> list[Task]:
    """On the finest cut, the newest sources alone: so domains keep their size and their spacing."""
    finest = max(tasks, key=lambda task: len(task.sequence))
    return [finest.with_history(len(task.sequence) - 1) for task in tasks]


@dataclass
class _Plotter:
    methods: Sequence[MethodEntry]
    overrides: Overrides
    seeds: int
    workers: Workers
    store: RecordStore
    show: bool
    failures: int = 0

    def of_refits(
        self, names: Sequence[str], task: Task, windows: Sequence[int] | None
    ) -> Iterator[tuple]:
        for window in task.select(windows)[: None if windows else 1]:
            plan = self._plan([task], [window.name], Ledger([]))
            refits = Refits(task.sequence, window, self._traces(plan))
            for name in names if refits.traces else ():
                stem = f"{name}-{task.protocol_name}-{window.name}"
                yield self._save(name, _OF_REFITS[name](refits), task, stem)

    def of_sweep(self, name: str, tasks: Sequence[Task]) -> Iterator[tuple]:
        plan = self._plan(tasks, None, Ledger(self.store.read()))
        say(f"{counted(len(plan.pending), 'fit')} to train for the figure {name}.")
        self.failures += sweep(plan, self.store, self.workers)
        task_of = {row.key: row.task for row in plan.rows}
        rows = chain(*rewrite_reports(self.store).own.values())
        scored = [(task_of[row.key], row) for row in rows if row.key in task_of and row.ood_avg]
        if scored:
            yield self._save(name, score_by_domains(scored), tasks[0], name)

    def _plan(self, tasks: Sequence[Task], windows: list[int] | None, ledger: Ledger) -> Plan:
        tuned = partial(tuned_settings, self.store)
        return Plan(tasks, self.methods, self.overrides, self.seeds, windows, ledger, tuned)

    def _traces(self, plan: Plan) -> dict[tuple[str, int], Trace]:
        for fit in plan.pending:
            if refusal := fit.row.refusal:
                raise UsageError(
                    f"{fit.row.key.method}: {refusal['reason']}. Use --protocol gradual."
                )
        say(f"Watching {counted(len(plan.pending), 'fit')}.")
        results = dict(self.workers.run(plan.pending, trace_job))
        traces = {}
        for fit in plan.pending:
            name, result = " ".join(fit.row.key[1:]).strip(), results[fit]
            if isinstance(result, Trace):
                traces[name, fit.seed] = result
            else:
                self.failures += result["status"] == "failed"
                warn(f"{name} is left out: {result.get('traceback', result['reason'])}")
        return traces

    def _save(self, name: str, analysis: Analysis, task: Task, stem: str) -> tuple:
        board = task.board(SOURCES_ONLY)._replace(track="", horizon=None, history=None)
        title = f"{board.dataset}: {name}; {cells.terms(board, '')}"
        folder = self.store.results / "figures" / file_name(board.dataset)
        with self.store.writing():
            files = save(analysis, title, folder / stem)
        if self.show:
            print(TERMINAL.section(title, [TERMINAL.frame(analysis.summary)]), end="\n\n")
        say(f"Wrote {files[1]}, with a PDF and its table as CSV.")
        return board.dataset, name, *files
