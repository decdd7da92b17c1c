"""From recorded rows back to rows that can be trained."""

from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from tdgbench.commands.arguments import Names
from tdgbench.commands.data import DataSpecs
from tdgbench.commands.tasks import Loaded, Terms, load_datasets, load_methods
from tdgbench.core.messages import counted, say
from tdgbench.core.protocol import ProtocolOptions
from tdgbench.engine.plan import PlannedRow, Tuned
from tdgbench.engine.pool import Workers
from tdgbench.engine.task import Task
from tdgbench.records.currency import Ledger
from tdgbench.records.schema import Board, asked_for, changed_settings
from tdgbench.registry.datasets import shipped_datasets
from tdgbench.registry.folders import name_of, plugin_files
from tdgbench.registry.methods import MethodEntry


def recorded_rows(
    ledger: Ledger,
    methods: Names | None,
    datasets: DataSpecs | None,
    data_options: Mapping[str, Any],
    data_dir: str | Path | None,
    workers: Workers,
) -> list[PlannedRow]:
    """The rows of these methods and data sets, by default of all the shipped ones.

    A path in a record is never followed, since a merged record may be anyone's.
    """
    on_record = {key.method for key in ledger.rows}
    specs = methods or sorted(on_record & set(map(name_of, plugin_files("methods"))))
    entries = {entry.name: entry for entry in load_methods(specs, workers)[0]} if specs else {}
    boards = [key.board for key in ledger.rows if key.method in entries]
    built_in = {board.dataset for board in boards if not _cut_as_loaded(board)}
    names: list[DataSpecs] = [*sorted(built_in & shipped_datasets()[0].keys())]
    rows = [
        row
        for spec in (names if datasets is None else [datasets])
        for loaded in load_datasets(spec, data_options, data_dir)
        for row in _rows_on(loaded, entries, ledger, workers.own_device)
    ]
    if (left := len(ledger.rows) - len(rows)) and not (methods and datasets is not None):
        say(f"Left out: {counted(left, 'row')} of methods or data that were not named.")
    return rows


def _cut_as_loaded(board: Board) -> str:
    return board.cut.removesuffix(f"recut={asked_for(board)['recut']}").strip()


def _rows_on(
    loaded: Loaded, entries: Mapping[str, MethodEntry], ledger: Ledger, device: str
) -> Iterator[PlannedRow]:
    dataset = loaded[0]

    @cache
    def task_of(board: Board) -> Task:
        asked = asked_for(board)
        options = ProtocolOptions(board.horizon, board.history, board.gap)
        terms = Terms.of(
            board.protocol, options, board.budget, asked["backbone"], asked["precision"]
        )
        recut = asked["recut"] if board.cut != dataset.cut else None
        return terms.tasks(loaded, recut and [recut], device)[0]

    for key in sorted(ledger.rows, key=repr):
        board = key.board
        same_data = board.dataset == dataset.name and dataset.cut in (
            board.cut,
            _cut_as_loaded(board),
        )
        if same_data and key.method in entries:
            newest, task = ledger.rows[key][-1], task_of(board._replace(track=""))
            row = PlannedRow(task, entries[key.method], changed_settings(newest), Tuned.of(newest))
            if row.key == key:
                yield row
