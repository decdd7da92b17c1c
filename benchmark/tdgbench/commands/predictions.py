"""`predictions`: what a scored fit says of each target row."""

import sys
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import warn
from tdgbench.model import labelling
from tdgbench.model.evaluate import evaluate, scored_rows
from tdgbench.plugins.methods import MethodSpecs
from tdgbench.plugins.resolving import DataSpecs
from tdgbench.runs.loading import load_one
from tdgbench.runs.one_fit import plan_one_fit
from tdgbench.runs.options import Experiment
from tdgbench.runs.variants import Overrides
from tdgbench.store.names import FileNames
from tdgbench.store.predictions import PredictionStore
from tdgbench.store.records import RecordStore
from tdgbench.store.user_files import digest_now


def predictions(
    method: MethodSpecs,
    dataset: DataSpecs,
    *,
    window: int | None = None,
    protocol: str = "eval-d",
    horizon: int | None = None,
    history: int | None = None,
    gap: int = 0,
    retrain: str | None = None,
    seed: int = 0,
    budget: str = "standard",
    backbone: str | None = None,
    precision: str = "float32",
    settings: Overrides | None = None,
    results: str | Path = "results",
    data_dir: str | Path | None = None,
    device: str = "auto",
    **data_options: Any,
) -> pd.DataFrame:
    """What the fit that `run` scores in a `window`, by default the first, says of each target row.

    The columns are the target's `position` and name (`domain`), the `row`'s number in
    `load_dataset`, its `date` if it has one, its `label`, what is `predicted`, each class's
    probability, and a table's features. Under a stream, `last_source` is the newest domain that the
    model had learnt from. They are read from `results`; a fit that it lacks is trained,
    and kept there.
    """
    experiment = Experiment(protocol, horizon, history, gap, budget, backbone, precision)
    store = RecordStore(results)
    loaded = load_one(dataset, data_options, data_dir, FileNames(store))
    windows = [] if window is None else [window]
    fit, device = plan_one_fit(
        method, loaded, experiment, settings, seed, device, store, windows, retrain
    )
    kept = PredictionStore(store)
    found, home = kept.read(fit.key), fit.entry.method.code.folder
    if not found or any(digest_now(name, home) != then for name, then in found[1].items()):
        with redirect_stdout(sys.stderr):
            outcome = evaluate(replace(fit.job(device), debug=True), fit.sequence)
        if outcome["status"] != "ok":
            raise UsageError(f"The method does not apply to this data: {outcome['reason']}")
        for broken in outcome.get("broken_rules", ()):
            warn(f"{fit.entry.key.method} breaks a rule: {broken}.")
        kept.write(fit.key, outcome["predictions"], outcome.get("files", {}))
        found = kept.read(fit.key)
    assert found
    # Rows are numbered anew, as other periods may have grown since.
    steps = fit.window.steps or [fit.window]
    rows = np.concatenate([own for step in steps for *_, own in scored_rows(fit.sequence, step)])
    return labelling.table_of(found[0], rows, fit.sequence, is_stream=bool(fit.window.steps))
