"""The commands that train. Each hands its options to the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import tdgbench
from tdgbench.cli import options as o
from tdgbench.cli.data_options import takes_data_options
from tdgbench.cli.output import finish

_FIGURES = (
    "With commas. From the records, and by default: pareto, age, heat-map, gap, horizon. "
    "By training: boundaries, curves, pca, distance, drift, domains, look-back."
)


@takes_data_options
def run(
    methods: o.Methods,
    datasets: o.Datasets,
    protocol: o.Protocol = "eval-d",
    horizon: o.Horizon = None,
    history: o.History = None,
    gap: o.Gap = 0,
    recut: o.Recut = None,
    windows: o.Windows = None,
    seeds: o.Seeds = 5,
    budget: o.Budget = "standard",
    backbone: o.Backbone = None,
    precision: o.Precision = "float32",
    assignments: o.Assignments = None,
    metric: o.Metric = "accuracy",
    results: o.Results = Path("results"),
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    timeout: o.Timeout = None,
    cluster: o.Cluster = None,
    shard: Annotated[str | None, o.option("I/N", "Only slice I of N, counted from 0.")] = None,
    dry_run: o.DryRun = False,
    baselines: o.Baselines = True,
    **data_options: Any,
) -> None:
    """Train and score what has no current record, and print the boards."""
    rows = tdgbench.run(
        methods,
        datasets,
        protocol=protocol,
        horizon=horizon,
        history=history,
        gap=gap,
        recut=o.whole_numbers("--recut", recut),
        windows=o.whole_numbers("--windows", windows),
        seeds=seeds,
        budget=budget,
        backbone=backbone,
        precision=precision,
        settings=o.overrides(assignments),
        metric=metric,
        results=results,
        data_dir=data_dir,
        jobs=jobs,
        device=device,
        timeout=timeout,
        cluster=cluster,
        shard=shard,
        dry_run=dry_run,
        baselines=baselines,
        show=True,
        **data_options,
    )
    finish(rows)


@takes_data_options
def tune(
    methods: o.Methods,
    datasets: o.Datasets,
    trials: Annotated[int, o.option("N", "Trials for each method.")] = 8,
    protocol: o.Protocol = "eval-d",
    horizon: o.Horizon = None,
    history: o.History = None,
    gap: o.Gap = 0,
    recut: o.Recut = None,
    seeds: o.Seeds = 1,
    budget: o.Budget = "standard",
    backbone: o.Backbone = None,
    precision: o.Precision = "float32",
    metric: o.Metric = "accuracy",
    results: o.Results = Path("results"),
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    timeout: o.Timeout = None,
    cluster: o.Cluster = None,
    **data_options: Any,
) -> None:
    """Choose each method's settings on held-out sources, for `run` to use."""
    table = tdgbench.tune(
        methods,
        datasets,
        trials=trials,
        protocol=protocol,
        horizon=horizon,
        history=history,
        gap=gap,
        recut=o.whole_numbers("--recut", recut),
        seeds=seeds,
        budget=budget,
        backbone=backbone,
        precision=precision,
        metric=metric,
        results=results,
        data_dir=data_dir,
        jobs=jobs,
        device=device,
        timeout=timeout,
        cluster=cluster,
        show=True,
        **data_options,
    )
    finish(table)


@takes_data_options
def time(
    methods: o.Methods,
    datasets: o.Datasets,
    repeats: Annotated[int, o.option("N", "How often each fit is timed.")] = 3,
    protocol: o.Protocol = "eval-d",
    horizon: o.Horizon = None,
    history: o.History = None,
    gap: o.Gap = 0,
    windows: o.Windows = None,
    budget: o.Budget = "standard",
    backbone: o.Backbone = None,
    precision: o.Precision = "float32",
    assignments: o.Assignments = None,
    results: o.Results = Path("results"),
    data_dir: o.DataDir = None,
    device: o.Device = "auto",
    timeout: o.Timeout = None,
    **data_options: Any,
) -> None:
    """Time methods beside ERM, one fit at a time, by default on the first window."""
    table = tdgbench.time(
        methods,
        datasets,
        repeats=repeats,
        protocol=protocol,
        horizon=horizon,
        history=history,
        gap=gap,
        windows=o.whole_numbers("--windows", windows),
        budget=budget,
        backbone=backbone,
        precision=precision,
        settings=o.overrides(assignments),
        results=results,
        data_dir=data_dir,
        device=device,
        timeout=timeout,
        show=True,
        **data_options,
    )
    finish(table)


@takes_data_options
def predict(
    methods: Annotated[str, o.option("NAME", "One method: a name, or the path of its file.")],
    datasets: Annotated[str, o.option("FILE", "Your table, or a TOML file that names it.")],
    input: Annotated[Path, o.option("FILE", "The new rows, with the table's columns.")],
    output: Annotated[Path | None, o.option("FILE", "Where to write; by default, print.")] = None,
    history: o.History = None,
    seed: Annotated[int, o.option("N", "The seed of the fit.")] = 0,
    budget: o.Budget = "standard",
    backbone: o.Backbone = None,
    assignments: o.Assignments = None,
    device: o.Device = "auto",
    **data_options: Any,
) -> None:
    """Train one method on all of your table, and label new rows."""
    tdgbench.predict(
        methods,
        datasets,
        input,
        output=output,
        history=history,
        seed=seed,
        budget=budget,
        backbone=backbone,
        settings=o.overrides(assignments),
        device=device,
        show=True,
        **data_options,
    )


@takes_data_options
def plot(
    figures: Annotated[str | None, o.option("NAMES", _FIGURES)] = None,
    methods: Annotated[str | None, o.option("NAMES", "Only these; or those to train.")] = None,
    datasets: Annotated[str | None, o.option("NAMES", "Only these; or those to train on.")] = None,
    protocol: Annotated[str | None, o.option("NAME", "Only its boards; to train, eval-d.")] = None,
    horizon: o.Horizon = None,
    history: o.History = None,
    gap: o.Gap = 0,
    recut: o.Recut = None,
    windows: o.Windows = None,
    seeds: o.Seeds = 1,
    budget: Annotated[str | None, o.option("NAME", "Only its boards; to train, standard.")] = None,
    backbone: o.Backbone = None,
    assignments: o.Assignments = None,
    metric: o.Metric = "accuracy",
    results: o.Results = Path("results"),
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    timeout: o.Timeout = None,
    baselines: o.Baselines = True,
    **data_options: Any,
) -> None:
    """Draw the recorded boards, or watch a fit, or sweep the number of domains."""
    files = tdgbench.plot(
        figures,
        methods,
        datasets,
        protocol=protocol,
        horizon=horizon,
        history=history,
        gap=gap,
        recut=o.whole_numbers("--recut", recut),
        windows=o.whole_numbers("--windows", windows),
        seeds=seeds,
        budget=budget,
        backbone=backbone,
        settings=o.overrides(assignments),
        metric=metric,
        results=results,
        data_dir=data_dir,
        jobs=jobs,
        device=device,
        timeout=timeout,
        baselines=baselines,
        show=True,
        **data_options,
    )
    finish(files)
