"""`run`: train and score what has no current record, then rewrite the reports."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from tdgbench.commands.arguments import one_of, require_at_least
from tdgbench.commands.data import DataSpecs
from tdgbench.commands.tasks import Terms, load_datasets, load_methods, open_workers
from tdgbench.core.messages import counted, say
from tdgbench.core.protocol import ProtocolOptions
from tdgbench.engine.plan import Plan
from tdgbench.engine.sweep import sweep
from tdgbench.engine.variants import Overrides
from tdgbench.records.currency import Ledger
from tdgbench.records.metrics import METRICS
from tdgbench.records.schema import Board, RowKey
from tdgbench.records.shards import WHOLE, Shard
from tdgbench.records.store import RecordStore
from tdgbench.reports.files import rewrite_reports
from tdgbench.reports.frames import leaderboard_frame
from tdgbench.reports.published import beside_papers
from tdgbench.reports.ranking import contenders, usual_effort
from tdgbench.reports.recipes import newest, tune_command
from tdgbench.reports.rows import Boards
from tdgbench.reports.standings import Standings, read_standings
from tdgbench.reports.styles import TERMINAL
from tdgbench.reports.tables import board_section, windows_section
from tdgbench.reports.tracks import side_by_side
from tdgbench.tuning.chosen import tuned_settings


def run(
    methods: str | Path | Sequence[str | Path],
    datasets: DataSpecs,
    *,
    protocol: str = "eval-d",
    horizon: int | None = None,
    history: int | None = None,
    gap: int = 0,
    recut: Sequence[int] | None = None,
    windows: Sequence[int] | None = None,
    seeds: int = 5,
    budget: str = "standard",
    backbone: str | None = None,
    precision: str = "float32",
    settings: Overrides | None = None,
    metric: str = "accuracy",
    results: str | Path = "results",
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    timeout: float | None = None,
    cluster: Any = None,
    shard: str | None = None,
    dry_run: bool = False,
    baselines: bool = True,
    show: bool = False,
    **data_options: Any,
) -> pd.DataFrame:
    """Return the rows of the boards that the run touched, as in `leaderboard.csv`.

    The arguments are the command line's options; `settings` is `--set`, as in
    `{"airl.alpha": [0, 1]}`. `show` prints the tables too, with the package's `baselines` among
    the rows. A `dry_run` returns how many fits each row still needs. `cluster` may be any Dask
    client. The frame's `attrs["failures"]` counts failed fits and broken method files.

    `datasets` may also hold DataFrames, `DomainSequence`s and `Dataset`s, and may be a dictionary
    that names them. `data_options` are `time_column`, `label_column`, `period` and the like.
    """
    require_at_least(1, seeds=seeds)
    terms = Terms.of(protocol, ProtocolOptions(horizon, history, gap), budget, backbone, precision)
    metric = one_of("metric", metric, METRICS)
    store = RecordStore(results, Shard.of(shard))
    with open_workers(jobs, device, timeout, cluster) as workers:
        entries, broken = load_methods(methods, workers)
        tasks = [
            task
            for loaded in load_datasets(datasets, data_options, data_dir)
            for task in terms.tasks(loaded, recut, workers.own_device)
        ]
        ledger, tuned = Ledger(store.read()), partial(tuned_settings, store)
        plan = Plan(tasks, entries, settings or {}, seeds, windows, ledger, tuned, store.shard)
        current = plan.n_fits - len(plan.pending)
        say(f"{counted(len(plan.pending), 'fit')} to train; {current:,} already current.")
        if not dry_run:
            store.require_writable()
        failures = 0 if dry_run else sweep(plan, store, workers)
    if dry_run:
        frame = _describe(plan, show)
    else:
        own, shown = _report(store, metric, baselines)
        frame = leaderboard_frame({row.key.board: own.get(row.key.board, []) for row in plan.rows})
        planned = {row.key for row in plan.rows}
        if show and store.shard == WHOLE:
            _print(own, shown, planned, bool(windows))
        _suggest_tuning(shown, planned, results=_unless_usual(store.results), data_dir=data_dir)
    if failures:
        say(f"{counted(failures, 'fit')} failed, and will be tried again by the next run.")
    frame.attrs["failures"] = failures + broken
    return frame


def _describe(plan: Plan, show: bool) -> pd.DataFrame:
    needed = Counter(fit.row for fit in plan.pending)
    frame = pd.DataFrame(
        [(*row.key.board, *row.key[1:], needed[row]) for row in plan.rows],
        columns=[*Board._fields, "method", "variant", "fits_to_train"],
    )
    if show:
        shown = frame[["dataset", "protocol", "budget", "method", "variant", "fits_to_train"]]
        if frame["cut"].any():
            shown.insert(1, "cut", frame["cut"])
        print(TERMINAL.frame(shown))
    return frame


def _report(store: RecordStore, metric: str, baselines: bool) -> Standings:
    if store.shard == WHOLE:
        return rewrite_reports(store, metric, baselines)
    say("A shard writes no reports. When all have ended, run `merge` or `leaderboard`.")
    return read_standings(store, metric, baselines=False)


def _print(own: Boards, shown: Boards, planned: set[RowKey], by_window: bool) -> None:
    def touched(boards: Boards) -> Boards:
        joined = side_by_side(boards).items()
        return {board: rows for board, rows in joined if any(row.key in planned for row in rows)}

    sections = []
    for board, rows in touched(shown).items():
        sections.append(board_section(board, rows, TERMINAL))
        if by_window:
            sections.append(windows_section([row for row in rows if row.key in planned], TERMINAL))
    print("\n\n".join([*sections, *beside_papers(touched(own), TERMINAL)]), flush=True)


def _suggest_tuning(boards: Boards, planned: set[RowKey], **folders: object) -> None:
    """Give the command that levels this run's rows with the tuned ones beside them."""
    for board, rows in boards.items():
        if not (rivals := contenders(rows)):
            continue
        trials = usual_effort(rivals)[1] or max(row.trials for row in rivals)
        if behind := [row for row in rivals if row.key in planned and row.trials < trials]:
            like = next(newest(row.fits) for row in rivals if row.trials == trials)
            command = tune_command([newest(row.fits) for row in behind], like, **folders)
            say(
                f"\nOthers on {board.dataset} were tuned with {counted(trials, 'trial')}. For a "
                f"fair comparison, run this and then your command again:\n  {command}"
            )


def _unless_usual(results: Path) -> Path | None:
    return None if results == Path("results") else results
