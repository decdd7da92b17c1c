"""`fit`, `load` and `predict`: a model that a user keeps, made in this process."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from tdgbench.commands.like import as_used, manifest_of, table_like, terms_like
from tdgbench.core.arguments import column_key, user_path
from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say, warn
from tdgbench.data.outputs import Output
from tdgbench.model.final import final_model, without_rare_classes
from tdgbench.model.manifest import Training
from tdgbench.model.saving import SIGNATURE, file_content
from tdgbench.model.thresholds import check_threshold, with_threshold
from tdgbench.model.user_model import UserModel, new_rows
from tdgbench.plugins.methods import MethodSpecs
from tdgbench.plugins.resolving import DataSpecs
from tdgbench.runs.loading import load_one
from tdgbench.runs.one_fit import plan_one_fit
from tdgbench.runs.options import Experiment
from tdgbench.runs.setup import require_one_model
from tdgbench.runs.variants import Overrides
from tdgbench.store.names import FileNames
from tdgbench.store.records import RecordStore
from tdgbench.tables.files import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from tdgbench.tables.layout import Layout
from tdgbench.tables.options import SPELLING, DataOptions
from tdgbench.tables.raw import frame_table
from tdgbench.tables.writing import check_format, write_table

_WRITTEN_DECIMALS = 6


def fit(
    method: MethodSpecs | None = None,
    dataset: DataSpecs | None = None,
    *,
    like: str | Path | UserModel | None = None,
    trust: bool = False,
    window: int | None = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    threshold: float | None = None,
    protocol: str = "eval-d",
    horizon: int | None = None,
    history: int | None = None,
    gap: int = 0,
    seed: int = 0,
    budget: str = "standard",
    backbone: str | None = None,
    precision: str = "float32",
    settings: Overrides | None = None,
    results: str | Path = "results",
    data_dir: str | Path | None = None,
    device: str = "auto",
    **data_options: Any,
) -> UserModel:
    """Train one method on all rows of a data set, and return the model.

    It has any settings that `tune` stored in `results`, and is also saved to `output`. With a
    `window`, it is the very fit that `run` scores there.

    Of two classes, the rarer is predicted from the probability `threshold` on. Where it has a
    tenth of the rows or less, the default is chosen on the latest periods.

    `like` an earlier model, it takes that one's method and options, unless you give others. The
    `dataset` may then be several exports of the table, in which a row counts once.
    """
    if window is None and (protocol, horizon) != ("eval-d", None):
        raise UsageError("--protocol and --horizon say what a --window is. Give one.")
    destination = _destination(output, overwrite, signature=SIGNATURE)
    options = DataOptions.of(data_options).given
    terms = Training({}, options, history, gap, budget, backbone, precision, threshold, seed)
    earlier = None if like is None else manifest_of(like)
    if earlier and dataset is not None:
        method, terms = terms_like(earlier, method, terms, trust or isinstance(like, UserModel))
        dataset, options = table_like(earlier, dataset, terms.data_options)
    if method is None or dataset is None:
        raise UsageError("fit needs --datasets, and either --methods or --like a saved model.")
    store = RecordStore(results)
    loaded = load_one(dataset, options, data_dir, FileNames(store))
    check_threshold(terms.threshold, len(loaded.whole.classes))
    if earlier and len(loaded.whole.labels) < earlier.rows / 2:
        warn(f"That model learnt from {earlier.rows:,} rows, and holds none. Give those too.")
    experiment = Experiment(
        protocol, horizon, terms.history, terms.gap, terms.budget, terms.backbone, terms.precision
    )
    settings, windows = {**terms.settings, **(settings or {})}, None if window is None else [window]
    planned, device = plan_one_fit(
        method, loaded, experiment, settings, terms.seed, device, store, windows
    )
    require_one_model(planned.window)
    job, sequence = planned.job(device), planned.sequence
    if window is None:
        model = final_model(job, sequence, as_used(terms, planned.entry))
    else:
        model = UserModel.fitted(*without_rare_classes(job, sequence))
        model = with_threshold(model, terms.threshold)
    if destination:
        model.save(destination.path, overwrite)
        say(f"Saved the model to {destination.path}.")
    return model


def load(path: str | Path, *, trust: bool = False) -> UserModel:
    """Open a saved model. Unless its method is an installed one, `trust` must let its code run."""
    return UserModel.load(file_content(path), str(path), trust)


def predict(
    method: MethodSpecs | None = None,
    dataset: DataSpecs | None = None,
    input: pd.DataFrame | str | Path | None = None,
    *,
    model: str | Path | UserModel | None = None,
    output: str | Path | None = None,
    overwrite: bool = False,
    trust: bool = False,
    threshold: float | None = None,
    results: str | Path = "results",
    history: int | None = None,
    seed: int = 0,
    budget: str = "standard",
    backbone: str | None = None,
    settings: Overrides | None = None,
    device: str = "auto",
    data_dir: str | Path | None = None,
    show: bool = False,
    **data_options: Any,
) -> pd.DataFrame:
    """Label the rows of `input` with a saved `model`, or with a method fitted on your table.

    They are returned with their predictions, and also written to `output` or, with `show`, to
    standard output.
    """
    if input is None:
        raise UsageError("--input must give the new rows to label.")
    data = input if isinstance(input, pd.DataFrame) else user_path(input)
    spelling = {name: value for name, value in data_options.items() if value}
    if model is not None:
        training = [
            method,
            dataset,
            history,
            backbone,
            *(settings or ()),
            *spelling.keys() - SPELLING,
        ]
        if any(each is not None for each in training) or (seed, budget) != (0, "standard"):
            raise UsageError("--model is trained already. Leave out the options of its training.")
        fitted, read = model if isinstance(model, UserModel) else load(model, trust=trust), model
        fitted = with_threshold(fitted, threshold)
        layout = fitted.manifest.layout
    elif method is None or dataset is None:
        raise UsageError("Give a saved --model, or else --methods and --datasets to train one.")
    else:
        store = RecordStore(results)
        loaded = load_one(dataset, data_options, data_dir, FileNames(store))
        check_threshold(threshold, len(loaded.whole.classes))
        experiment = Experiment(history=history, budget=budget, backbone=backbone)
        planned, device = plan_one_fit(method, loaded, experiment, settings, seed, device, store)
        layout, read = loaded.whole.layout, loaded.dataset.file or ""
    destination = _destination(output, overwrite, [data, read])
    rows = new_rows(data, layout, spelling)
    assert layout
    if destination:
        check_format(destination.path, rows.given.cells)
    if model is None:
        fitted = final_model(planned.job(device), planned.sequence, Training(threshold=threshold))
    labelled = fitted.label(rows)
    if destination or show:
        # A frame may hold its dates in its index.
        cells = frame_table(labelled).cells if isinstance(data, pd.DataFrame) else labelled
        added = labelled.columns[rows.given.cells.shape[1] :]
        short = {name: _WRITTEN_DECIMALS for name in added if "probability_" in name}
        table = replace(rows.given, cells=cells.round(short))
        if table.separator == layout.separator:
            table = replace(table, decimal=table.decimal or layout.decimal)
        write_table(table, destination, _spelt_numbers(data, rows.given.cells, layout))
    if destination:
        say(f"Wrote {counted(len(labelled), 'row')} to {destination.path}.")
    return labelled


def _destination(
    output: str | Path | None,
    overwrite: bool,
    read: Sequence[Any] = (),
    signature: bytes | None = None,
) -> Output | None:
    """The file to write, if that can be done. It is checked before any training."""
    if output is None:
        return None
    path = user_path(output)
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise UsageError(f"--output {path} must be a file in a folder that you can write to.")
    destination = Output(path, overwrite, signature)
    destination.check(user_path(each) for each in read if isinstance(each, str | Path))
    return destination


def _spelt_numbers(data: pd.DataFrame | Path, given: pd.DataFrame, layout: Layout) -> list[str]:
    """The columns whose text may stand for numbers. Only a text file has no types of its own."""
    if not isinstance(data, Path) or data.suffix.lower() in (*PARQUET_SUFFIXES, *WORKBOOK_SUFFIXES):
        return []
    words = {column_key(name) for name, kind in layout.features.items() if kind != "number"}
    return [name for name in given if column_key(name) not in words]
