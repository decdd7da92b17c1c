"""Turns a user's table into a sequence of domains."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tdgbench.core.errors import UsageError
from tdgbench.core.names import CLASSIFICATION, REGRESSION
from tdgbench.data.sequence import DomainSequence
from tdgbench.data.table import ColumnReading, TableInputs
from tdgbench.tables.cells import Cells
from tdgbench.tables.columns import Columns
from tdgbench.tables.cutting import Cut, cut_domains
from tdgbench.tables.date_features import checked_date_columns
from tdgbench.tables.features import Feature, FeatureReader
from tdgbench.tables.files import read_file
from tdgbench.tables.labels import read_labels
from tdgbench.tables.layout import Layout, Usual
from tdgbench.tables.options import DataOptions
from tdgbench.tables.outliers import refuse_shared_code
from tdgbench.tables.raw import RawTable, frame_table
from tdgbench.tables.rows import Rows, blank_rows
from tdgbench.tables.time_columns import pop_times
from tdgbench.tables.times import read_times


@dataclass(frozen=True, eq=False)
class TableSource:
    """A file or a frame with its options. It is the `load` of the table's `Dataset`."""

    data: Path | pd.DataFrame | RawTable
    options: DataOptions

    def __post_init__(self) -> None:
        if not self.options.label_column:
            raise UsageError("A table needs --label-column, the column to predict.")
        if not (self.options.time_column or self.options.domains):
            raise UsageError(
                "A table needs --time-column, or else --domains N to cut it in row order."
            )

    def __call__(self, data_folder: Path) -> DomainSequence:
        return self._read(self.options, _Reader.sequence)

    def times(self) -> np.ndarray:
        """The usable rows' dates or numbers, even if they are too many to be a domain each."""
        return self._read(replace(self.options, period=None, domains=2), _Reader.times)

    def _read(self, options: DataOptions, part: Callable[["_Reader"], Any]) -> Any:
        if isinstance(self.data, RawTable):
            return part(_Reader(self.data, options))
        if isinstance(self.data, pd.DataFrame):
            return part(_Reader(frame_table(self.data), options))
        named = filter(None, [*(options.time_column or "").split(","), options.label_column])
        try:
            return part(_Reader(read_file(self.data, options, list(named)), options))
        except UsageError as error:
            raise UsageError(f"{self.data}: {error}") from error


class _Reader:
    """One reading of a table. It lets go of `raw`, so that a column is freed once it is read."""

    def __init__(self, raw: RawTable, options: DataOptions) -> None:
        self._separator, self._decimal = raw.separator, options.decimal or raw.decimal
        self._columns = columns = Columns(raw.cells)
        self._options = options = columns.resolved(options)
        self._rows = rows = Rows(raw.cells, options.skip_bad_rows)
        # A ragged row is only bad if it holds a label and a time, as a footnote does not.
        labels = columns.pop(str(options.label_column))
        rows.leave_out(f"with no {labels.name!r}", labels.index[blank_rows(labels.to_frame())])
        self._times: pd.Series | None = None
        if options.time_column:
            names = columns.listed(options.time_column.split(","), "--time-column")
            self._times = times = pop_times(columns, names, options.missing_values)
            rows.leave_out(f"with no {times.name!r}", times.index[times.isna()])
        rows.refuse_or_skip(raw.ragged)
        self._labels = read_labels(labels, rows, options, self._decimal, lambda: self._cut().time)

    def times(self) -> np.ndarray:
        assert self._times is not None
        what = f"column {self._times.name!r}"
        return read_times(self._times.loc[self._rows.kept], self._options.date_format, what).values

    def _cut(self) -> Cut:
        times, kept = self._times, self._rows.kept
        if times is None:
            return cut_domains(np.arange(len(kept)) + 1, self._options, "the table")
        return cut_domains(times.loc[kept], self._options, f"column {times.name!r}")

    def sequence(self) -> DomainSequence:
        options, labels, cut = self._options, self._labels, self._cut()
        groups, known_at = self._groups(), self._known_positions(cut)
        others = self._named_columns(cut)
        reader = FeatureReader(self._rows.kept, cut.time, options)
        features = reader.read(self._columns, self._decimal)
        if not labels.spellings and options.label_column not in options.keep_columns:
            refuse_shared_code(labels.values, reader.codes)
        added = checked_date_columns(cut.dates_as_written, options, list(features))
        if not (features or added):
            raise UsageError(" ".join(["No column is left to learn from.", *reader.notices]))
        order = np.arange(len(cut.time))
        if options.time_column:
            keys = [*features.values(), labels.values, cut.dates, groups]
            order = _canonical_order(cut.time, [key for key in keys if key is not None])
        features |= added  # only now, so that the order and the split are the same without them
        for name in features:
            features[name] = features[name][order]
        others += reader.dropped
        inputs = TableInputs(pd.DataFrame(features, copy=False), others, text_columns=reader.text)
        sequence = DomainSequence(
            inputs,
            np.asarray(labels.values[order]),
            cut.time[order],
            domain_names=cut.names,
            notices=self._rows.notices + labels.notices + reader.notices + cut.notices,
            task=CLASSIFICATION if labels.spellings else REGRESSION,
            dates=None if cut.dates is None else cut.dates[order],
            period=options.period,
            groups=None if groups is None else _numbered(groups[order]),
        )
        if known_at is not None:
            sequence.known_at = known_at[order]
            if late := int((known_at > len(sequence) + 1).sum()):
                sequence.notices += (
                    f"No model learns from the {late:,} labels that are known only after the "
                    "table's last row. They are still scored.",
                )
        read = inputs.columns[len(others) :]
        sequence.layout = Layout(
            {column.name: column.kind for column in read if column.name not in added},
            options.time_column,
            cut.timeline,
            str(options.label_column),
            labels.spellings,
            self._separator,
            self._decimal,
            {"decimal": options.decimal, "encoding": options.encoding},
            labels.transform,
            options.date_features,
            options.missing_values,
            options.exact_columns,
            {
                name: Usual.of(column, reader.codes.get(name, ()), reader.units.get(name, ""))
                for name, column in inputs.frame.items()
            },
            options.keep_columns,
            local_clock=True,
            with_na=tuple(reader.with_na),
        )
        return sequence

    def _groups(self) -> np.ndarray | None:
        """Any group column's codes, which are -1 where a row has no group."""
        if not (name := self._options.group_column):
            return None
        column, exact = self._columns.pop(name), name in self._options.exact_columns
        cells = Cells(column.loc[self._rows.kept], self._options.missing_values, exact)
        return cells.categories().codes

    def _known_positions(self, cut: Cut) -> np.ndarray | None:
        """For each row, the position of the first domain that begins after its label is known.

        Past the last domain come the table's end, and then all that is later still.
        """
        if not (name := self._options.known_column):
            return None
        if (times := self._times) is None:
            raise UsageError("--known-column needs a --time-column.")
        kept, read = self._rows.kept, cut.timeline.read
        own, when = (read(each.loc[kept]).values for each in (times, self._columns.pop(name)))
        starts, end = pd.Series(own).groupby(cut.time).min().to_numpy(), own.max()
        if len(waiting := times.drop(kept).dropna()):  # rows with no label yet
            with suppress(UsageError):
                end = max(end, read(waiting).values.max())
        return starts.searchsorted(np.maximum(own, when), "right") + 1 + (when > end)

    def _named_columns(self, cut: Cut) -> list[ColumnReading]:
        """How the columns that the options name were read. It takes out those to drop."""
        options = self._options
        first, last = cut.names[0].split(" to ")[0], cut.names[-1].split(" to ")[-1]
        named = [
            (options.time_column, "time", f"{len(cut.names):,} domains, from {first} to {last}"),
            (options.label_column, "label", self._labels.described),
            *((name, "dropped", "as asked") for name in self._columns.drop(options.drop_columns)),
            (options.group_column, "group", "kept whole in each split"),
        ]
        return [ColumnReading._make(each) for each in named if each[0]]


def _numbered(codes: np.ndarray) -> np.ndarray:
    """A row with no group is a group of its own."""
    return np.where(codes < 0, np.arange(len(codes)) - len(codes), codes)


def _canonical_order(time: np.ndarray, columns: list[Feature]) -> np.ndarray:
    """Rows by time and then by each column in turn, whatever order they came in."""
    rank = np.unique(time, return_inverse=True)[1]
    for column in columns:
        if rank.max() == len(rank) - 1:  # no ties are left
            break
        values = column.codes if isinstance(column, pd.Categorical) else column
        if not isinstance(values, np.ndarray):  # text
            values = pd.factorize(values, sort=True)[0]
        within = np.unique(values, return_inverse=True)[1]
        rank = np.unique(rank * len(rank) + within, return_inverse=True)[1]
    return np.argsort(rank, kind="stable")
