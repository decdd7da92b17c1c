"""`verify`: train recorded fits again, and compare."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import pandas as pd

from tdgbench.core.arguments import require_at_least
from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say
from tdgbench.core.progress import progress
from tdgbench.model.evaluate import evaluate
from tdgbench.plugins.methods import MethodSpecs
from tdgbench.plugins.resolving import DataSpecs
from tdgbench.reports.files import rewrite_reports, rewrite_timing_reports
from tdgbench.reports.styles import TERMINAL
from tdgbench.runs import carrying
from tdgbench.runs.carrying import Stored, by_old_code, stale_fits
from tdgbench.runs.comparison import Rerun, Verdict, judge
from tdgbench.runs.options import Experiment
from tdgbench.runs.plan import PlannedEntry, PlannedFit
from tdgbench.runs.rebuilding import recorded_entries
from tdgbench.runs.workers import Workers
from tdgbench.store.ledger import Ledger
from tdgbench.store.names import FileNames
from tdgbench.store.records import RecordStore
from tdgbench.store.schema import BOARD_TYPES, Board, EntryKey

USUAL_SAMPLE = 10
CARRY_OVER_SAMPLE = 2


def verify(
    methods: MethodSpecs | None = None,
    datasets: DataSpecs | None = None,
    *,
    sample: int | None = None,
    carry_over: bool = False,
    old_code: str | Path | None = None,
    protocol: str | None = None,
    backbone: str | None = None,
    results: str | Path = "results",
    overwrite: bool = False,
    data_dir: str | Path | None = None,
    jobs: int | None = None,
    device: str = "auto",
    timeout: float | None = None,
    show: bool = False,
    **data_options: Any,
) -> pd.DataFrame:
    """Rerun a random `sample` of the current fits, and return a verdict for each row.

    Without `sample`, that is every fit of the given `methods`, or else 10 fits. A user's method,
    data, `protocol` or `backbone` is rerun only when named here. `attrs["failures"]` counts the
    rows that differ.

    With `carry_over`, stale fits are rerun, and a method's stale records are made current if all
    match exactly. They are held against `old_code`, which is run here too: a git revision, a
    checkout or a method's file. Without it they are held against their records, 2 of each row.
    """
    require_at_least(1, sample=sample)
    if old_code and not carry_over:
        raise UsageError("--old-code is for --carry-over.")
    store = RecordStore(results, overwrite=overwrite)
    store.require_records()
    ledger, files = Ledger.of(store), Experiment(protocol or "eval-d", backbone=backbone).files
    with Workers(jobs, device, timeout) as workers:
        entries = recorded_entries(
            ledger, methods, datasets, data_options, data_dir, workers, files, FileNames(store)
        )
        by_entry = {
            entry: fits for entry in entries if (fits := _stored(entry, ledger, carry_over))
        }
        if not by_entry:
            kind = "stale" if carry_over else "current"
            raise UsageError(f"{store.results} has no {kind} fit that these files could rerun.")
        if old_code:
            chosen = _short_and_full(by_entry, sample or CARRY_OVER_SAMPLE)
            say(f"Training {counted(len(chosen), 'fit')} with the old code.")
            terms = {"data_dir": data_dir, "device": device, "jobs": 1, **data_options}
            if not all(entry.setup.dataset.version for entry in by_entry):
                terms["datasets"] = datasets
            chosen = by_old_code(old_code, chosen, terms)
        elif carry_over:
            chosen = _some(by_entry.values(), sample or CARRY_OVER_SAMPLE)
        else:
            every = {fit: record for own in by_entry.values() for fit, record in own.items()}
            chosen = _some([every], sample or (USUAL_SAMPLE if methods is None else len(every)))
        verdicts = _judge_reruns(chosen, by_entry, workers, exactly=carry_over)
    frame = pd.DataFrame(
        [(*key.board, *key[1:], *verdict) for key, verdict in verdicts.items()],
        columns=[*Board._fields, *EntryKey._fields[1:], *Verdict._fields],
    ).astype(BOARD_TYPES)
    if show:
        varying = [name for name in Board._fields[1:] if frame[name].nunique(dropna=False) > 1]
        shown = frame[["dataset", *varying, *EntryKey._fields[1:], *Verdict._fields]]
        print(TERMINAL.frame(shown.loc[:, (shown != "").any()]))
    differing = [key.method for key, verdict in verdicts.items() if verdict.differs]
    if carry_over:
        alike = {entry: own for entry, own in by_entry.items() if entry.key.method not in differing}
        say(f"Carried over {counted(carrying.carry_over(alike, store), 'record')}.")
        rewrite_reports(store)
        rewrite_timing_reports(store)
    frame.attrs["failures"] = len(differing)
    return frame


def _judge_reruns(
    chosen: Stored, by_entry: dict[PlannedEntry, Stored], workers: Workers, exactly: bool
) -> dict[EntryKey, Verdict]:
    say(f"Training {counted(len(chosen), 'fit')} again.")
    reruns: dict[EntryKey, list[Rerun]] = defaultdict(list)
    with progress("Verifying", len(chosen)) as advance:
        for fit, outcome in workers.run(chosen, evaluate):
            reruns[fit.entry.key].append(Rerun(chosen[fit], outcome))
            advance()
    stored = {entry.key: fits.values() for entry, fits in by_entry.items()}
    return {
        key: judge(reruns[key], stored.get(key, ()), exactly) for key in sorted(reruns, key=repr)
    }


def _stored(entry: PlannedEntry, ledger: Ledger, stale: bool) -> Stored:
    fits = stale_fits(entry, ledger) if stale else ledger.fits(entry.key, entry.recipe)
    windows = {window.name: window for window in entry.setup.budgets}
    return {
        PlannedFit(entry, windows[window], seed): record
        for (seed, window), record in sorted(fits.items())
        if record["status"] == "ok"
    }


def _some(groups: Iterable[Stored], count: int) -> Stored:
    """Of each group. Another sample each time, so that no record can count on being passed over."""
    chosen: Stored = {}
    for stored in groups:
        drawn = set(Random().sample(list(stored), min(count, len(stored))))
        chosen |= {fit: record for fit, record in stored.items() if fit in drawn}
    return chosen


def _short_and_full(by_entry: dict[PlannedEntry, Stored], count: int) -> Stored:
    """A short fit of every entry, for its settings and data, and some full ones of each method."""
    short: Stored = {}
    full: dict[str, Stored] = defaultdict(dict)
    for entry, stored in by_entry.items():
        first = {replace(fit, seed=0): record for fit, record in stored.items()}
        short |= {fit.shortened(): record for fit, record in _some([first], 1).items()}
        full[entry.key.method] |= first
    return short | _some(full.values(), count)
