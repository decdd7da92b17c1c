"""A folder's own boards, the same with the package's entries among them, and their ratings."""

from dataclasses import replace
from typing import NamedTuple

from tdgbench.core.method import SOURCES_ONLY
from tdgbench.plugins.datasets import suites
from tdgbench.ranking.boards import arranged, build_boards
from tdgbench.ranking.costs import with_costs
from tdgbench.ranking.entries import Boards, Entry
from tdgbench.ranking.own_metric import ledger_for
from tdgbench.ranking.rating import Rating, ratings
from tdgbench.ranking.scopes import scopes, usual_boards
from tdgbench.store.ledger import Ledger
from tdgbench.store.records import RecordStore
from tdgbench.store.schema import Board, entry_key
from tdgbench.store.shipped import layer_under, layers


class Standings(NamedTuple):
    """`leaderboard.csv` holds the `own` boards. Every table for reading holds those `shown`."""

    own: Boards
    shown: Boards
    ratings: list[Rating]


def read_standings(
    store: RecordStore, metric: str | None = None, baselines: bool = True
) -> Standings:
    own = with_costs(build_boards(ledger_for(store, metric), metric), layers(store))
    if not (shipped := layer_under(store) if baselines else None):
        return Standings(own, own, ratings(own))
    tasks = set(map(_task, own))
    published = _published(shipped, tasks | _whole_suites(tasks), metric)
    joined = _joined(own, with_costs(published, [shipped]))
    shown = {board: entries for board, entries in joined.items() if _task(board) in tasks}
    return Standings(own, shown, ratings(joined))


def _task(board: Board) -> Board:
    return board._replace(track="")


def _whole_suites(tasks: set[Board]) -> set[Board]:
    """A rank needs all of a suite's sets, so nobody can choose the ones to be rated on."""
    found: set[Board] = set()
    names = suites().keys()
    for scope in (each for each in scopes() if each.suite in names):
        usual = {_task(b) for each in scope.datasets for b in usual_boards(each, scope.protocol)}
        if len({board.dataset for board in usual & tasks}) > 1:
            found |= usual
    return found


def _published(shipped: RecordStore, tasks: set[Board], metric: str | None) -> Boards:
    records = [
        record
        for dataset in {board.dataset for board in tasks}
        for record in shipped.read(dataset)
        if _task((key := entry_key(record)).board) in tasks and not key.variant
    ]
    return {
        board: kept
        for board, entries in build_boards(Ledger(records, shipped.stated()), metric).items()
        if (kept := [e for e in entries if e.status == "complete" or _counts_in_rating(e)])
    }


def _counts_in_rating(entry: Entry) -> bool:
    """A set that a method declined is not one that it has yet to run."""
    return entry.status == "not-applicable" and entry.key.board.track == SOURCES_ONLY


def _joined(own: Boards, published: Boards) -> Boards:
    """A user's entry is shown in place of the package's."""
    if not published:
        return own
    tasks, boards = set(map(_task, published)), dict(published)
    for board, entries in own.items():
        others = {entry.key: entry for entry in published.get(board, [])}
        among = _task(board) in tasks
        users = [
            replace(e, among_baselines=among, displaced=others.pop(e.key, None)) for e in entries
        ]
        boards[board] = [*others.values(), *users]
    return arranged(boards)
