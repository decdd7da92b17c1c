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
from tdgbench.records.schema import Board
from tdgbench.records.shards import WHOLE, Shard
from tdgbench.records.store import RecordStore
from tdgbench.reports.files import rewrite_reports
from tdgbench.reports.frames import leaderboard_frame
from tdgbench.reports.published import beside_papers
from tdgbench.reports.rows import build_boards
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
    show: bool = False,
    **data_options: Any,
) -> pd.DataFrame:
    """Return the rows of the boards that the run touched, as in `leaderboard.csv`.

    The arguments are the command line's options; `settings` is `--set`, as in
    `{"airl.alpha": [0, 1]}`. `show` prints the tables too. A `dry_run` returns how many fits each
    row still needs. `cluster` may be any Dask client. The frame's `attrs["failures"]` counts
    failed fits and broken method files.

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
    frame = _describe(plan, show) if dry_run else _report(plan, store, metric, show, bool(windows))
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


def _report(
    plan: Plan, store: RecordStore, metric: str, show: bool, by_window: bool
) -> pd.DataFrame:
    if store.shard == WHOLE:
        boards = rewrite_reports(store, metric)
    else:
        boards, show = build_boards(Ledger(store.read()), metric), False
        say("A shard writes no reports. When all have ended, run `merge` or `leaderboard`.")
    touched = {row.key.board: boards.get(row.key.board, []) for row in plan.rows}
    if show:
        planned = {row.key for row in plan.rows}
        joined = side_by_side(boards).items()
        shown = {board: rows for board, rows in joined if any(r.key in planned for r in rows)}
        sections = []
        for board, rows in shown.items():
            sections.append(board_section(board, rows, TERMINAL))
            if by_window:
                own = [row for row in rows if row.key in planned]
                sections.append(windows_section(own, TERMINAL))
        print("\n\n".join([*sections, *beside_papers(shown, TERMINAL)]))
    return leaderboard_frame(touched)
