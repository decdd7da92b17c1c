"""Reads rows to be labelled in the way that their training table was read."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from msgspec import structs

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, say
from tdgbench.tables.cells import Cells, plain_numbers
from tdgbench.tables.columns import Columns
from tdgbench.tables.date_features import date_columns
from tdgbench.tables.features import read_numbers
from tdgbench.tables.files import read_file
from tdgbench.tables.layout import Layout, Usual
from tdgbench.tables.numbers import UnclearMark
from tdgbench.tables.options import SPELLING, DataOptions
from tdgbench.tables.raw import RawTable, frame_table
from tdgbench.tables.rows import Rows, blank_rows
from tdgbench.tables.time_columns import pop_times, with_gaps

NEEDED = "The new rows need every column of the training"


@dataclass(frozen=True)
class NewRows:
    """Rows as they were `given`, their `features`, and the `others` of their columns.

    With a time column, they have `moments`, which are dates or numbers, and a `time` in periods.
    """

    given: RawTable
    features: pd.DataFrame
    others: Columns
    time: np.ndarray | None
    moments: np.ndarray | None
    from_file: bool = False

    @property
    def dates(self) -> np.ndarray | None:
        return self.moments if self.moments is not None and self.moments.dtype.kind == "M" else None


def respelt(layout: Layout, spelling: Mapping[str, Any]) -> Layout:
    """`spelling` holds options such as `encoding`, where they are not the training table's."""
    given = {name: value for name, value in spelling.items() if name in SPELLING and value}
    date_format = given.pop("date_format", layout.timeline.date_format)
    timeline = structs.replace(layout.timeline, date_format=date_format)
    return structs.replace(layout, options=layout.options | given, timeline=timeline)


def read_new_rows(
    data: Path | pd.DataFrame, layout: Layout, spelling: Mapping[str, Any] = {}
) -> NewRows:
    layout = respelt(layout, spelling)
    if isinstance(data, pd.DataFrame):
        return _read(frame_table(data), layout, data)
    try:
        raw = read_raw(data, layout)
        return replace(_read(raw, layout, raw.cells), from_file=True)
    except UsageError as error:
        raise UsageError(f"{data}: {error}") from error


def read_raw(path: Path, layout: Layout) -> RawTable:
    """The rows of data in a file, with its text as it is written."""
    expected = [*layout.features, *filter(None, (layout.time_column or "").split(","))]
    options = DataOptions.of(layout.options)
    raw = read_file(path, options, expected, is_new=True)
    columns = Columns(raw.cells)
    for name in layout.features:  # first, or else any row may look ragged
        columns.name(name, NEEDED)
    if blank_rows(raw.cells).all():
        return replace(raw, cells=raw.cells[:0])
    rows = Rows(raw.cells, options.skip_bad_rows)
    rows.refuse_or_skip(raw.ragged)
    for notice in rows.notices:
        say(notice)
    return RawTable(raw.cells.loc[rows.kept], raw.separator, raw.decimal)


def times_in(column: pd.Series, layout: Layout) -> pd.Series:
    """Any column of times like the table's own. Some may be missing."""
    line, present = layout.timeline, with_gaps(column, layout.missing_values).dropna()
    if present.empty:
        return pd.Series(np.nan, column.index, "M8[us]" if line.are_dates else float)
    return pd.Series(line.read(present).values, present.index).reindex(column.index)


def _read(raw: RawTable, layout: Layout, given: pd.DataFrame) -> NewRows:
    if not len(raw.cells):
        raise UsageError("There are no new rows to label.")
    columns, marks = Columns(raw.cells), layout.missing_values
    own = {name: columns.pop(columns.name(name, NEEDED)) for name in layout.features}
    numbers = {name: own[name] for name, kind in layout.features.items() if kind == "number"}
    features, written = numbers_in(numbers, raw, layout)
    refuse_text(written)
    for name, kind in layout.features.items():
        if kind == "category":
            cells = Cells(own[name], marks, name in layout.exact_columns)
            has_na = name in layout.with_na
            features[name] = cells.categories_with_na() if has_na else cells.categories()
        elif kind == "text":
            features[name] = Cells(own[name], marks).texts()
        elif name in layout.usual:
            unit = written[name].unit if name in written else ""
            features[name] = _as_in_training(name, features[name], unit, layout.usual[name])
    features = {name: features[name] for name in layout.features}
    time = moments = None
    if layout.time_column:
        times = pop_times(columns, columns.listed(layout.time_column.split(","), NEEDED), marks)
        time, read = layout.timeline.place(times)
        moments = read.values
        clock = read.as_written if layout.local_clock or not read.are_dates else moments
        features |= date_columns(clock, layout.date_features, layout.time_column)
    return NewRows(replace(raw, cells=given), pd.DataFrame(features), columns, time, moments)


def _as_in_training(name: str, values: np.ndarray, unit: str, usual: Usual) -> np.ndarray:
    """Codes are missing, and another unit is refused. A bare number's size must tell its own."""
    if not usual.span:
        return values
    if (coded := np.isin(values, usual.codes)).any():
        rows = counted(coded.sum(), "row")
        say(f"In column {name!r}, {values[coded][0]:.15g} counts as missing in {rows}.")
        values = np.where(coded, np.nan, values)
    if usual.unit is None or unit == usual.unit:
        return values
    is_unusual = not usual.span[0] <= pd.Series(values).median() <= usual.span[1]
    if (unit and usual.unit) or (unit == "%" and is_unusual):
        raise UsageError(
            f"Column {name!r} is in {unit} here, but in {usual.unit or 'bare numbers'} in the "
            "training rows. Write it as it is there."
        )
    return values


def numbers_in(
    columns: Mapping[str, pd.Series], raw: RawTable, layout: Layout
) -> tuple[dict[str, Any], dict[str, Cells]]:
    """Each column's numbers, and the cells of those that were not written plainly."""
    marks = layout.missing_values
    numbers = {name: plain_numbers(own, marks, raw.decimal) for name, own in columns.items()}
    written = {name: Cells(columns[name], marks) for name in columns if numbers[name] is None}
    written |= {
        name: own.at_their_limits() for name, own in written.items() if name in layout.features
    }
    # Rows with another separator came from another program, whose decimal mark may differ too.
    usual_mark = layout.decimal if raw.separator == layout.separator else None
    try:
        numbers |= read_numbers(written, layout.options["decimal"] or raw.decimal, usual_mark)
    except UnclearMark as error:
        raise UsageError(
            f"{error} (it also holds for any table that trains now, so save both files alike)."
        ) from error
    return numbers, written


def refuse_text(written: Mapping[str, Cells]) -> None:
    """A prediction without that value would look like any other."""
    for cells in written.values():
        if cells.text_rows.any():
            raise UsageError(
                f"Column {cells.name!r} holds numbers in the training rows, but here "
                f"{cells.example(cells.text_rows)}. Correct or empty that cell."
            )
