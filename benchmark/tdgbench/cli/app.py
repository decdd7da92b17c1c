"""The program, with its default run and the commands that look at methods and data."""

from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

import tdgbench
from tdgbench.cli import options as o
from tdgbench.cli import results, training
from tdgbench.cli.data_options import takes_data_options
from tdgbench.cli.output import finish, print_table
from tdgbench.core.messages import printable, say

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def default(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Benchmark methods for learning under drift over time.

    With no command, train a few methods on embedded data and print their leaderboard.
    """
    if version:
        print(f"tdgbench {tdgbench.__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        with TemporaryDirectory(prefix="tdgbench-") as folder:
            rows = tdgbench.run(
                "erm,ld,ft,airl", "circle-hard", seeds=1, results=folder, baselines=False, show=True
            )
        say("\nThat was one seed, and nothing was saved. Next: tdgbench run --help")
        finish(rows)


for command in (
    *(training.run, training.tune, training.time, training.predict, training.plot),
    *(results.leaderboard, results.explain, results.merge, results.verify, results.prune),
):
    app.command()(command)


@app.command()
@takes_data_options
def inspect(dataset: str, data_dir: o.DataDir = None, **data_options: Any) -> None:
    """Show a data set's domains, class balance, columns and drift."""
    tdgbench.inspect(dataset, data_dir=data_dir, show=True, **data_options)


@app.command()
def download(datasets: list[str], data_dir: o.DataDir = None) -> None:
    """Get data sets ahead of time."""
    print_table(tdgbench.download(",".join(datasets), data_dir=data_dir))


class Kind(StrEnum):
    methods = "methods"
    datasets = "datasets"
    protocols = "protocols"


@app.command("list")
def list_plugins(
    kind: Kind,
    names: Annotated[bool, typer.Option("--names", help="One name a line.")] = False,
) -> None:
    """List the methods, data sets or protocols."""
    frame = getattr(tdgbench, f"list_{kind}")()
    if names:
        print("\n".join(frame["name"]))
    else:
        print_table(frame)


@app.command()
def new(name: str) -> None:
    """Write a working method file to start from."""
    path = tdgbench.new(name)
    print(f"Wrote {path}. Edit it, then:")
    print(f"  tdgbench check {path}")
    print(f"  tdgbench run --methods {path} --datasets circle-hard")


@app.command()
def check(
    method: str,
    submission: Annotated[
        bool, typer.Option("--submission", help="Also what the published leaderboard asks for.")
    ] = False,
    results: o.Results = Path("results"),
) -> None:
    """Say whether a method keeps the rules, and how to mend it if not."""
    verdicts = tdgbench.check(method, submission=submission, results=results)
    explained = set()
    for subject, result, rule, message in verdicts.itertuples(index=False):
        print(f"{result:<15}{subject}")
        if message and message not in explained:
            explained.add(message)
            lines = [f"Broken rule: {rule}."] * bool(rule) + message.splitlines()
            print(printable("\n".join(f"    {line}" for line in lines)))
    found = set(verdicts["result"])
    if found == {"not-applicable"}:
        print(f"{method} applies to none of these sequences, so nothing was checked.")
    elif not found & {"failed", "missing"}:
        print(f"{method} {'is ready to submit' if submission else 'keeps the rules'}.")
        return
    raise typer.Exit(1)
