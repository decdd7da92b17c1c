"""Decides whether each feature column holds numbers, categories or text, and reads it."""

from collections.abc import Mapping
from typing import TypeAlias

import numpy as np
import pandas as pd

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted
from tdgbench.data.table import ColumnReading
from tdgbench.data.text import UNSPACED
from tdgbench.tables.cells import BOUND, Cells, plain_numbers
from tdgbench.tables.columns import Columns, names_a_code
from tdgbench.tables.dates import are_dates, compact_dates
from tdgbench.tables.options import DataOptions
from tdgbench.tables.outliers import without_codes
from tdgbench.tables.rows import blank_rows

Feature: TypeAlias = np.ndarray | pd.api.extensions.ExtensionArray

_WORDY = 3  # words in a value, on average
_FEW_VALUES = 20  # are categories, however few rows each has
_RARE = 5  # a value with fewer rows
_RARE_IN_TEXT, _RARE_IN_IDENTIFIERS = 0.25, 0.75  # the share of rows with a rare value
_STRAY = 0.05  # a larger share of text among few numbers, such as 5+, is one of their values
_LEAST_COUNTER = 100  # rows
_SAMPLE = 50  # values, to see whether they are dates
_WITH_UNIT = r"^[+-]?[\d.,]+ ?(\D{1,10})$"
_DATES = "it holds dates, and time is never a feature"
_IDENTIFIER = "it looks like an identifier"


class FeatureReader:
    """Reads the `rows`, whose domains are `time`, and notes how."""

    def __init__(self, rows: pd.Index, time: np.ndarray, options: DataOptions) -> None:
        self._rows, self._time, self._options = rows, time, options
        self.notices: list[str] = []
        self.dropped: list[ColumnReading] = []
        self.text: list[str] = []
        self.with_na: list[str] = []
        self.codes: dict[str, tuple[float, ...]] = {}
        self.units: dict[str, str] = {}

    def read(self, columns: Columns, decimal: str | None) -> dict[str, Feature]:
        """It takes the columns out one by one, so that each is held only once."""
        for number, column in columns.unnamed.items():
            if not blank_rows(column.loc[self._rows].to_frame()).all():
                self._leave_out(f"number {number}", "it has no name")
        read = {
            name: self._column(columns.pop(name).reindex(self._rows), decimal)
            for name in columns.names
        }
        written = {name: cells for name, cells in read.items() if isinstance(cells, Cells)}
        self.units = {name: cells.unit for name, cells in written.items()}
        features = {}
        for name, values in (read | read_numbers(written, decimal)).items():
            if isinstance(values, np.ndarray):
                values, self.codes[name], notices = without_codes(name, values, self._options)
                self.notices += notices
            if reason := self._why_unfit(name, values):
                self._leave_out(name, reason)
            else:
                features[name] = values
        return features

    def _column(self, column: pd.Series, decimal: str | None) -> Feature | Cells | None:
        """Written numbers stay cells, since the columns settle their decimal mark together.

        Dates give None.
        """
        name, options, marks = str(column.name), self._options, self._options.missing_values
        if name in options.text_columns:
            return self._free_text(column)
        if name in (*options.categorical_columns, *options.exact_columns):
            return self._categories(Cells(column, marks, name in options.exact_columns))
        is_code = names_a_code(name) and name not in options.keep_columns
        if not is_code and (numbers := plain_numbers(column, marks, decimal)) is not None:
            return numbers
        cells = Cells(column, marks)
        filled = cells.text_rows | cells.number_rows
        # The first domain that has any values decides, so that later rows have no say.
        first = filled & (self._time == self._time[filled].min(initial=self._time.max()))
        if first.any() and name not in options.keep_columns and _hold_dates(cells, first):
            return None
        is_category = column.dtype == "category" or (is_code and not cells.has_fractions)
        if not is_category and not (first.any() and _hold_words(cells, first)):
            return self._numbers(cells)
        if _rare_share(categories := cells.categories()) > _RARE_IN_TEXT and _are_wordy(categories):
            return self._free_text(column)
        return self._categories(cells)

    def _numbers(self, written: Cells) -> Cells:
        cells = written.at_their_limits()
        bounds = written.matching(BOUND) & cells.number_rows
        readings = {
            "a bound counts as its limit": bounds,
            "text counts as missing": cells.text_rows,
        }
        self.notices += [
            f"Column {cells.name!r} holds numbers, so {reading} in "
            f"{counted(int(rows.sum()), 'row')}, such as {written.example(rows)}. If they are "
            "codes, name it in --categorical-columns."
            for reading, rows in readings.items()
            if rows.any()
        ]
        return cells

    def _categories(self, cells: Cells) -> Feature:
        self.notices += cells.merged_codes()
        if not cells.may_hold_na:
            return cells.categories()
        # Where NA is the only gap, a model tells it from the other codes, whichever it means.
        is_code = cells.missing_besides_na.any()
        self.notices.append(
            f"In column {cells.name!r}, 'NA' counts as {'a code' if is_code else 'missing'}. To "
            'say what is missing, list it in --missing-values, or give that "".'
        )
        if not is_code:
            return cells.categories()
        self.with_na.append(cells.name)
        return cells.categories_with_na()

    def _free_text(self, column: pd.Series) -> Feature:
        self.text.append(str(column.name))
        texts = Cells(column, self._options.missing_values).texts()
        empty = column.index[pd.isna(texts)]
        if len(empty) == len(column):
            raise UsageError(
                f"The text column {column.name!r} is empty, from row {empty[0]} to row "
                f"{empty[-1]}. Fill it, or leave it out of --text-columns."
            )
        if len(empty):
            self.notices.append(
                f"The text column {column.name!r} is empty in {counted(len(empty), 'row')}, first "
                f"in row {empty[0]}. Such rows count as having no words."
            )
        # Programs often write tabs between cells without quoting any, so a stray mark joins rows.
        joined = column.astype(str).str.contains(r"\n[^\n]*\S\t|\S\t[^\n]*\n", na=False)
        if joined.any():
            self.notices.append(
                f"The text in row {joined.idxmax()} of column {column.name!r} holds what looks "
                "like further rows. If so, close or remove the quotation mark at its start."
            )
        return texts

    def _why_unfit(self, name: str, values: Feature | None) -> str | None:
        if values is None:
            return _DATES
        if not len(present := values[pd.notna(values)]):
            return "it is empty"
        options = self._options
        if name in (*options.keep_columns, *options.categorical_columns, *options.exact_columns):
            return None
        if isinstance(present, pd.Categorical):
            are_many = len(present.categories) > len(present) / 2
            return _IDENTIFIER if are_many and _rare_share(present) > _RARE_IN_IDENTIFIERS else None
        if not isinstance(present, np.ndarray) or (present % 1).any():
            return None
        distinct = pd.unique(present)
        if present.min() > 10**7 and compact_dates(pd.Series(distinct)) is not None:
            return _DATES
        is_counter = len(distinct) == len(present) >= max(_LEAST_COUNTER, 0.9 * np.ptp(present))
        return _IDENTIFIER if is_counter else None

    def _leave_out(self, name: str, reason: str) -> None:
        self.dropped.append(ColumnReading(name, "dropped", reason))
        remedy = " To use it, name it in --keep-columns." if reason == _IDENTIFIER else ""
        self.notices.append(f"Left out column {name!r}: {reason}.{remedy}")


def _hold_dates(cells: Cells, first: np.ndarray) -> bool:
    """Whether most values in the `first` rows do, or else most rows: the rest say "not yet"."""
    texts = cells.spellings.mask(cells.is_number, "")
    samples = np.unique(cells.codes[first]), cells.codes[cells.codes >= 0]
    return any(are_dates(texts.iloc[codes[:: len(codes) // _SAMPLE + 1]]) for codes in samples)


def _hold_words(cells: Cells, first: np.ndarray) -> bool:
    """As against numbers, going by the `first` rows. What is neither is refused."""
    texts, numbers = cells.text_rows, cells.number_rows
    if len(cells.values) <= _FEW_VALUES and texts[first].any() and texts.mean() > _STRAY:
        return True
    starts_as_text = texts[first].mean() > 0.5
    early, others = (texts, numbers) if starts_as_text else (numbers, texts)
    if others.sum() > early.sum():
        raise UsageError(
            f"Column {cells.name!r} starts with values such as {cells.example(early & first)}, "
            f"but most are like {cells.example(others)}. Make them all numbers, or name it in "
            "--categorical-columns or --drop-columns."
        )
    spelt = cells.spelt(texts)
    have_units = len(spelt) > _FEW_VALUES and spelt.str.match(_WITH_UNIT).mean() >= 0.9
    if starts_as_text and have_units and spelt.str.extract(_WITH_UNIT)[0].nunique() <= 3:
        raise UsageError(
            f"Column {cells.name!r} holds numbers with units, such as {cells.example(texts)}. "
            "Keep only the numbers, or name it in --categorical-columns."
        )
    return starts_as_text


def _rare_share(values: pd.Categorical) -> float:
    counts = values.value_counts()
    return counts[counts < _RARE].sum() / counts.sum() if len(counts) > _FEW_VALUES else 0


def _are_wordy(values: pd.Categorical) -> bool:
    sample = values.categories[:: len(values.categories) // 1000 + 1]
    return bool(np.mean(sample.str.count(f" |{UNSPACED}")) + 1 >= _WORDY)


def read_numbers(
    columns: Mapping[str, Cells], file_mark: str | None, usual_mark: str | None = None
) -> dict[str, np.ndarray]:
    """Columns of written numbers. One whose decimal mark is unclear takes that of the others."""
    proven = {mark for cells in columns.values() for mark in cells.written_numbers.proofs}
    usual_mark = proven.pop() if len(proven) == 1 else usual_mark
    return {name: cells.numbers(file_mark, usual_mark) for name, cells in columns.items()}
