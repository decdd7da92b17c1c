"""Which data sets are rated together, and which board stands for each."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from tdgbench.data.dataset import Dataset
from tdgbench.plugins.datasets import shipped_datasets, suites
from tdgbench.ranking.entries import Boards
from tdgbench.runs.options import default_board
from tdgbench.store.schema import Board

ALL = "all"
TASKS = (ALL, "classification", "regression", "text")
PUBLISHED, DEV = "eval-d", "dev"  # the protocols that are rated
CHOSEN = "chosen"  # in place of a suite, for a user's list of data sets


class Scope(NamedTuple):
    """What a table is meant to cover."""

    suite: str
    task: str
    protocol: str
    datasets: list[Dataset]


def suite_of(dataset: Dataset) -> str:
    """The shipped data sets that are rated together."""
    return dataset.suite or dataset.rated_with or ("generated" if dataset.generated else "streams")


def usual_boards(dataset: Dataset, protocol: str) -> list[Board]:
    """Its sources-only board with no option changed is the first of these that has been run."""
    usual = default_board(dataset)._replace(protocol=protocol)
    if protocol == "gradual":
        usual = usual._replace(horizon=1, n_windows=None)
    backbones = [usual.backbone] if dataset.backbone else ["cnn", usual.backbone]
    # The first half of a short set has so few windows that its board holds them all.
    counts = [usual.n_windows, None] if protocol == DEV else [usual.n_windows]
    return [usual._replace(backbone=own, n_windows=count) for own in backbones for count in counts]


def main_boards(boards: Boards, protocol: str = PUBLISHED) -> Boards:
    """The usual boards of the shipped data sets, where they are here."""
    datasets = list(shipped_datasets()[0].values())
    return {board: boards[board] for board in boards_in(Scope("", ALL, protocol, datasets), boards)}


def scopes() -> Iterator[Scope]:
    """Each suite, its new sets and its development windows; and each task, if it has several."""
    datasets = shipped_datasets()[0].values()
    groups: dict[str, list[Dataset]] = {"real": [], "images": [], "streams": [], "generated": []}
    for dataset in datasets:
        groups.setdefault(suite_of(dataset), []).append(dataset)
    for suite, protocol in [*((suite, PUBLISHED) for suite in groups), ("real", DEV)]:
        yield Scope(suite, ALL, protocol, groups[suite])
        if protocol == PUBLISHED and (new := suites().get(f"{suite}-new")):
            yield Scope(f"{suite}-new", ALL, protocol, new)
        if len({each.task for each in groups[suite] if each.suite}) > 1:
            for task in TASKS[1:]:
                yield Scope(suite, task, protocol, [d for d in groups[suite] if d.task == task])


def scopes_within(names: Collection[str], boards: Boards) -> list[Scope]:
    """Those whose boards here are all of these data sets, and one of them all if none is."""
    chosen = [each for each in shipped_datasets()[0].values() if each.name in names]
    wanted = [s for s in scopes() if {b.dataset for b in boards_in(s, boards)} <= set(names)]
    for protocol in (PUBLISHED, DEV):
        whole = Scope(CHOSEN, ALL, protocol, chosen)
        if all(boards_in(scope, boards) != boards_in(whole, boards) for scope in wanted):
            wanted.insert(0, whole)
    return wanted


def boards_in(scope: Scope, boards: Boards) -> list[Board]:
    usual = (usual_boards(dataset, scope.protocol) for dataset in scope.datasets)
    return [board for own in usual if (board := next(filter(boards.__contains__, own), None))]
