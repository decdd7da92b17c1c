"""The commands on a results folder. Each hands its options to the function of the same name."""

from pathlib import Path
from typing import Annotated, Any

import typer

import tdgbench
from tdgbench.cli import options as o
from tdgbench.cli.data_options import takes_data_options
from tdgbench.cli.output import finish, print_table


def leaderboard(
    methods: Annotated[str | None, o.option("NAMES", "Print only these methods.")] = None,
    datasets: Annotated[str | None, o.option("NAMES", "Print only these data sets.")] = None,
    format: Annotated[str | None, o.option("NAME", "Print md, csv or tex.")] = None,
    metric: o.Metric = "accuracy",
    baselines: o.Baselines = True,
    results: o.Results = Path("results"),
) -> None:
    """Rewrite the reports from the records, or print one table."""
    tdgbench.leaderboard(
        methods,
        datasets,
        metric=metric,
        results=results,
        format=format,
        baselines=baselines,
        show=True,
    )


def explain(method: str, dataset: str, results: o.Results = Path("results")) -> None:
    """Show a row's settings, code, hardware and failures, and the command that makes it."""
    tdgbench.explain(method, dataset, results=results, show=True)


def merge(folders: list[Path], results: o.Results = Path("results")) -> None:
    """Add other results folders to this one. It is safe to repeat."""
    print_table(tdgbench.merge(folders, results=results))


@takes_data_options
def verify(
    methods: Annotated[str | None, o.option("NAMES", "Rerun all the fits of these.")] = None,
    datasets: Annotated[str | None, o.option("NAMES", "Only on these, or your own data.")] = None,
    sample: Annotated[int | None, o.option("N", "Rerun N fits; without --methods, 10.")] = None,
    carry_over: Annotated[
        bool, typer.Option("--carry-over", help="Make stale records current if reruns match.")
    ] = False,
    results: o.Results = Path("results"),
    data_dir: o.DataDir = None,
    jobs: o.Jobs = None,
    device: o.Device = "auto",
    timeout: o.Timeout = None,
    **data_options: Any,
) -> None:
    """Train recorded fits again, and compare their scores."""
    verdicts = tdgbench.verify(
        methods,
        datasets,
        sample=sample,
        carry_over=carry_over,
        results=results,
        data_dir=data_dir,
        jobs=jobs,
        device=device,
        timeout=timeout,
        show=True,
        **data_options,
    )
    finish(verdicts)


def prune(results: o.Results = Path("results"), dry_run: o.DryRun = False) -> None:
    """Delete the records that are stale or have been replaced."""
    print_table(tdgbench.prune(results=results, dry_run=dry_run))
