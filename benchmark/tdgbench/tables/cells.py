"""Turns a column of raw cells into numbers, categories or text."""

from functools import cached_property
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_any_real_numeric_dtype

from tdgbench.core.errors import UsageError
from tdgbench.data.table import typed
from tdgbench.tables.numbers import NumberTexts

_BLANKS = ("", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "(null)", "\\n", "?", ".")
_SPREADSHEET_ERRORS = ("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!")
MISSING_MARKS = (*_BLANKS, *_SPREADSHEET_ERRORS, "-", "--", "---", "–", "—")
GAPS = {"NaN", *MISSING_MARKS, *map(str.upper, MISSING_MARKS), *map(str.title, MISSING_MARKS)}
CODE = "[A-Z]{2,4}"  # among such values, NA may be one too
# These are missing among numbers, and values among other words.
_WORDS = ("none", "nil", "missing", "unknown", "inf", "+inf", "-inf", "infinity", "-infinity")
_PADDING = r"(\d)(?:[.,]0+|[ t]0?0:00(?::00)?)$"  # -999.0 is -999, and midnight is its date
BOUND = r"[<>≤≥]=? ?\S*\d\S*|\S*\d ?\+"  # as in <0.5 and 100+
_INVISIBLE = "[\x00-\x08\u200b\ufeff]"
# A category is the same with a word processor's quotes and dashes or a full stop after it, and a
# code whether a program saved it as 1200, 01200, 1200.0 or 1,200.
_SAME_CATEGORY = {
    "[‘’‚ʼ]": "'",
    "[“”„]": '"',
    "[‐‒–—−]": "-",
    r"([^.])\.$": r"\1",
    r"^([1-9]\d{0,2})[., ](\d{3})$": r"\1\2",
    r"^(-?\d+),(\d\d?)$": r"\1.\2",
    r"^'?(-?)0*(\d+)(?:\.00?)?$": r"\1\2",
}


def tidy(texts: pd.Series) -> pd.Series:
    """Texts without stray or invisible spaces, in one Unicode form."""
    untidy = texts.str.contains("[^ -~]|  ").to_numpy(bool)  # few, and the rest is slow
    visible = texts[untidy].str.normalize("NFKC").str.replace(_INVISIBLE, "", regex=True)
    texts = texts.copy()
    texts[untidy] = visible.str.replace(r"\s+", " ", regex=True).array
    return texts.str.strip()


def distinct(column: pd.Series) -> tuple[np.ndarray, pd.Series]:
    """Each row's code, or -1; and the values that they stand for, indexed by their first rows."""
    try:
        codes, values = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise UsageError(
            f"Column {column.name!r} holds lists or other nested values. Spread them over several "
            "columns, or leave it out with --drop-columns."
        ) from None
    found, first = np.unique(codes, return_index=True)
    return codes, pd.Series(values.astype(object), column.index[first[found >= 0]], object)


def plain_numbers(column: pd.Series, marks: tuple[str, ...], decimal: str | None) -> Any:
    """In one quick step; or None, if that takes a look at each of its `Cells`."""
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif infer_dtype(column) == "string":
        texts = pa.array(column)
        gaps = pa.array({"", *marks} if marks else GAPS, texts.type)
        texts = pc.if_else(pc.is_in(texts, gaps), None, texts)
        if decimal != ".":
            if pc.any(pc.match_substring_regex(texts, "[.]" if decimal else "[.,]")).as_py():
                return None
            texts = pc.replace_substring(texts, ",", ".")
        try:
            column = pd.Series(np.asarray(texts.cast(pa.float64())))
        except pa.ArrowInvalid:
            return None
    if not is_any_real_numeric_dtype(column):
        return None
    if marks:
        column = column.mask(column.isin(pd.to_numeric(pd.Series(marks), "coerce")))
    return typed(column)


class Cells:
    """A named column, indexed by row. The work is done once for each distinct value.

    Any `marks` replace the usual ones for a missing value. `exact` categories stay as written.
    """

    def __init__(self, column: pd.Series, marks: tuple[str, ...] = (), exact: bool = False) -> None:
        self.name, self.rows, self.marks, self.exact = str(column.name), column.index, marks, exact
        self.codes, self.values = distinct(column)
        self.spellings = tidy(self.values.astype(str))
        keys = self.spellings.str.casefold()
        self._is_mark, self._is_word = keys.isin(MISSING_MARKS), keys.isin(() if marks else _WORDS)
        if marks:
            given = tidy(pd.Series(["", *marks])).str.casefold()
            given = given.str.replace(_PADDING, r"\1", regex=True)
            self._is_mark = keys.str.replace(_PADDING, r"\1", regex=True).isin(given)
        self.missing = self._by_row(self._is_mark, True)

    def _by_row(self, of_distinct: Any, for_missing: Any = False) -> np.ndarray:
        return np.append(np.asarray(of_distinct, type(for_missing)), for_missing)[self.codes]

    @cached_property
    def _is_stored_number(self) -> pd.Series:
        """As in a workbook, where texts may stand beside them."""
        kinds = list(map(type, self.values.to_numpy()))
        numeric = {kind for kind in set(kinds) if issubclass(kind, Number) and kind is not bool}
        return ~self._is_mark & np.array([kind in numeric for kind in kinds], bool)

    @cached_property
    def written_numbers(self) -> NumberTexts:
        return NumberTexts(self.spellings.mask(self._is_mark | self._is_stored_number, ""))

    @property
    def is_number(self) -> pd.Series:
        return self._is_stored_number | self.written_numbers.is_number

    @cached_property
    def number_rows(self) -> np.ndarray:
        return self._by_row(self.is_number)

    @cached_property
    def text_rows(self) -> np.ndarray:
        """Which rows hold something that is neither a number nor a mark for a missing one."""
        return ~(self.number_rows | self.missing | self._by_row(self._is_word))

    def matching(self, pattern: str) -> np.ndarray:
        return self._by_row(self.spellings.str.fullmatch(pattern))

    def spelt(self, rows: np.ndarray) -> pd.Series:
        """The distinct spellings in these rows, which must not be missing."""
        return self.spellings.iloc[np.unique(self.codes[rows])]

    def example(self, rows: np.ndarray) -> str:
        at = rows.argmax()
        return f"{self.spellings.iloc[self.codes[at]]!r} in row {self.rows[at]}"

    @property
    def unit(self) -> str:
        """The currency or the % with which its numbers are written, if any."""
        return max(self.written_numbers.units, default="")

    def numbers(self, file_mark: str | None, usual_mark: str | None) -> np.ndarray:
        """Each row's number, or NaN if it holds none."""
        written, units = self.written_numbers, self.written_numbers.units
        stored = self.values.where(self._is_stored_number).astype(float)
        values = np.where(stored.notna(), stored, written.values(self.name, file_mark, usual_mark))
        # A bare number may be in any currency, but beside 20% it may mean 0.2 or 20.
        telling = (np.abs(values) > 0) & ((units != "") | ("%" in units))
        if len(found := pd.unique(units[telling])) > 1:
            one, other = (self._by_row(telling & (units == each)) for each in found[:2])
            raise UsageError(
                f"Column {self.name!r} holds {self.example(one)} and {self.example(other)}, which "
                "are on different scales. Write every number in one unit."
            )
        return self._by_row(values, np.nan)

    def at_their_limits(self) -> "Cells":
        """With each bound as its number. As a gap it would pass for a typical value."""
        is_bound = self.spellings.str.fullmatch(BOUND) & ~self._is_mark
        if not is_bound.any():
            return self
        limits = self.spellings.str.lstrip("<>≤≥= ").str.rstrip("+ ")
        values = self.values.mask(is_bound, limits).array.take(self.codes, allow_fill=True)
        return Cells(pd.Series(values, self.rows, name=self.name), self.marks)

    @cached_property
    def category_keys(self) -> pd.Series:
        """For each of the `spellings`, the category that it stands for."""
        if self.exact:
            return self.spellings
        keys = self.spellings.str.casefold()
        exponents = keys.str.fullmatch(r"-?[0-9](?:\.[0-9]+e\+?|e\+)[0-9]+").to_numpy(bool)
        keys[exponents] = [f"{float(key):.15g}" for key in keys[exponents]]
        for pattern, replacement in _SAME_CATEGORY.items():
            keys = keys.str.replace(pattern, replacement, regex=True)
        return keys

    @property
    def has_fractions(self) -> bool:
        return self.category_keys.str.fullmatch(r"-?\d*[.,]\d+").any()

    def categories(self, missing: np.ndarray | None = None) -> pd.Categorical:
        """Categories that ignore letter case and spaces, in sorted order."""
        codes, names = pd.factorize(self.category_keys, sort=True)
        by_row = np.where(self.missing if missing is None else missing, -1, self._by_row(codes, -1))
        return pd.Categorical.from_codes(by_row, names).remove_unused_categories()

    @property
    def missing_besides_na(self) -> np.ndarray:
        return self.missing & ~self.matching("NA")

    def categories_with_na(self) -> pd.Categorical:
        return self.categories(self.missing_besides_na)

    def texts(self) -> Any:
        """Free text, in its own letter case."""
        return self.spellings.array.take(np.where(self.missing, -1, self.codes), allow_fill=True)

    @property
    def may_hold_na(self) -> bool:
        """Whether NA counts as missing, though it stands among codes such as ZA."""
        codes = self.matching(CODE) & ~self.matching("YES|NO|TRUE") & ~self.missing
        return not self.marks and bool(self.matching("NA").any() and codes.any())

    def merged_codes(self) -> list[str]:
        """A notice of codes that are equal as numbers. Beside 250.1, 250.0 may well not be 250."""
        numbers = self.spellings.str.fullmatch(r"-?\d[\d.,]*") & ~self._is_mark
        spelt = self.spellings[numbers].set_axis(self.category_keys[numbers]).drop_duplicates()
        if (merged := spelt[spelt.index.duplicated(keep=False)]).empty:
            return []
        shown = " and ".join(map(repr, merged[merged.index[:1]].iloc[:2]))
        if self.has_fractions and self.text_rows.any():
            raise UsageError(
                f"Column {self.name!r} holds the codes {shown}. If they differ, name it in "
                "--exact-columns; if not, write them alike."
            )
        remedy = "If they differ, name it in --exact-columns."
        return [f"In column {self.name!r}, {shown} count as one value. {remedy}"]
