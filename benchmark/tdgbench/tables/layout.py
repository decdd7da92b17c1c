"""All that it takes to read new rows as a table was read, and none of that table's rows."""

import math
from decimal import Decimal
from typing import Any, Self

import numpy as np
import pandas as pd
from msgspec import Struct

from tdgbench.tables.cutting import Timeline

_SAMPLE_ROWS = 10_000


class Usual(Struct, frozen=True):
    """The share of a column's cells that were empty, and where 98% of any numbers lay.

    `codes` are the numbers that stand for no value there, and `unit` any currency or %.
    A final fit adds the rest, which `model/profile.py` explains.
    """

    gaps: float = 0.0
    span: tuple[float, float] | None = None
    codes: tuple[float, ...] = ()
    unit: str | None = None
    cuts: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    shares: tuple[tuple[float, float], ...] = ()
    reliance: float = 0.0  # its share of that of all the columns

    @classmethod
    def of(cls, column: pd.Series, codes: tuple[float, ...], unit: str) -> Self:
        sample = column.iloc[:: len(column) // _SAMPLE_ROWS + 1]
        gaps, present = float(sample.isna().mean()), sample.dropna()
        if column.dtype != float or present.empty:
            return cls(gaps)
        low, high = np.quantile(present, [0.01, 0.99])
        low, high = (low, high) if low < high else (column.min(), column.max())
        span = blurred(low, high - low, upwards=False), blurred(high, high - low, upwards=True)
        return cls(gaps, span, codes, unit)


def blurred(value: float, width: float, upwards: bool) -> float:
    """To two digits of itself, or of a lesser `width`, so that it does not spell a row's value."""
    if not (size := min(abs(value), width or abs(value))):
        return 0.0
    digit = Decimal(10) ** (math.floor(math.log10(size)) - 1)
    return float((math.ceil if upwards else math.floor)(Decimal(f"{value:.15g}") / digit) * digit)


class Layout(Struct, frozen=True):
    """Saved models hold it as JSON, so a new field needs a default."""

    features: dict[str, str]  # each column, and whether it is a "number", "category" or "text"
    time_column: str | None
    timeline: Timeline
    label_column: str
    class_spellings: dict[str, Any]
    separator: str
    decimal: str | None  # the mark that the file turned out to have
    options: dict[str, Any]  # those that say how a file is spelt
    label_transform: str | None = None  # "log", or "log1p" where some labels are 0
    date_features: tuple[str, ...] = ()  # made from the time column, so not among `features`
    missing_values: tuple[str, ...] = ()
    exact_columns: tuple[str, ...] = ()
    usual: dict[str, Usual] = {}
    kept_columns: tuple[str, ...] = ()
    local_clock: bool = False  # `date_features` are of the dates as written, and not in UTC
    with_na: tuple[str, ...] = ()  # the columns in which NA is a code, as for Namibia

    def in_own_units(self, labels: np.ndarray) -> np.ndarray:
        """Undoes any `label_transform`."""
        if not self.label_transform:
            return labels
        return np.expm1(labels.clip(0)) if self.label_transform == "log1p" else np.exp(labels)
