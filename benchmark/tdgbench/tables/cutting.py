"""Cuts rows into domains by their times, and says what it merged or why it cannot."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from msgspec import Struct

from tdgbench.core.errors import UsageError
from tdgbench.core.messages import counted, warn
from tdgbench.data.periods import (
    FREQUENCIES,
    Calendar,
    DistinctTimes,
    EqualBlocks,
    Periods,
    ordinals,
    spelt,
)
from tdgbench.tables.columns import is_among
from tdgbench.tables.dates import FIRST_YEAR, held
from tdgbench.tables.options import PERIODS, DataOptions
from tdgbench.tables.plausibility import placeholders, stray_notices
from tdgbench.tables.times import Times, read_times

MIN_ROWS = 20  # a smaller period has too few to split into training, validation and test rows
MAX_DOMAINS = 1_000
MAX_SPAN = 5_000  # periods from the first domain, since recurrent methods step through each

_REACH = 2  # times the training rows' span, on either side of it, in which new rows may lie
_LEAST_YEARS = 5  # but at least so many
_LEAST_PERIODS = 100  # where times are neither dates nor years
_SUMMER_TIME = np.timedelta64(1, "h")
_PARTIAL_SHARE = 0.9  # of the part of a period that the rows usually cover


class Timeline(Struct, frozen=True):
    """How the training rows' times were read and numbered, so that further rows can be."""

    periods: Periods
    origin: float  # the number of the first domain's period
    are_dates: bool
    example: str
    date_format: str | None
    order: str | None  # of day and month
    first_year: int = FIRST_YEAR  # the earliest that two digits stand for
    span: float = MAX_SPAN  # periods from the first domain to the last
    is_local: bool = False  # times with a zone were cut as written, and not in UTC

    def read(self, raw: pd.Series) -> Times:
        what = f"column {raw.name!r}"
        new = read_times(raw, self.date_format, what, self.order, self.first_year)
        if new.are_dates != self.are_dates:
            raise UsageError(
                f"The times in {what} must be {'dates' if self.are_dates else 'numbers'} like "
                f"those of the training rows, such as {self.example}."
            )
        return new

    def place(self, raw: pd.Series) -> tuple[np.ndarray, Times]:
        """The times of further rows, in periods from the first domain and as they were read."""
        new = self.read(raw)
        for notice in new.notices:
            warn(notice)
        placed = self.periods.number(new.as_written if self.is_local else new.values) - self.origin
        beyond = np.abs(placed - placed.clip(0, self.span))
        far = (beyond > self._reach) | (np.abs(placed) > 2 * MAX_SPAN)
        far[placed < 0] |= placeholders(new.values[placed < 0])
        if far.any():
            raise UsageError(
                f"{held(raw[far], f'column {raw.name!r}')}, which lies too far from the training "
                f"rows' times, such as {self.example}. Correct it "
                f"({counted(far.sum(), 'such row')}), or fit on rows nearer to that time."
            )
        return placed, new

    @property
    def _reach(self) -> float:
        if self.are_dates:
            ends = np.datetime64(self.example, "us") + np.array([0, 366 * _LEAST_YEARS], "m8[D]")
        elif re.fullmatch(r"(?:19|20)\d\d(?:\.\d+)?", self.example):
            ends = float(self.example) + np.array([0, _LEAST_YEARS])
        else:
            return max(_REACH * self.span, _LEAST_PERIODS)
        return max(_REACH * self.span, np.ptp(self.periods.number(ends)))


class Cut(NamedTuple):
    """The `time` of each row's domain, in periods from the first, and the domains' `names`."""

    time: np.ndarray
    names: list[str]
    notices: list[str]
    timeline: Timeline
    dates: np.ndarray | None  # of the rows, if their times are dates
    dates_as_written: np.ndarray | None


def cut_domains(
    times: Sequence[Any] | np.ndarray | pd.Series, options: DataOptions, what: str
) -> Cut:
    """Cut rows by their raw times: texts, dates or numbers.

    Messages call the times `what`, as in "column 'date'", and name a row too if `times` is a
    Series whose index has a name.
    """
    raw = pd.Series(times)
    read = read_times(raw, options.date_format, what)
    # By the clocks of several zones, a period would begin before the last one has ended.
    is_local = read.are_dates and bool(np.ptp(read.as_written - read.values) <= _SUMMER_TIME)
    values, notices = read.as_written if is_local else read.values, list(read.notices)
    if not is_among(raw.name, options.keep_columns):
        notices += stray_notices(values, raw, what, MIN_ROWS)
    periods = _choose_periods(values, options, what)
    numbers, period_of_row, sizes = np.unique(
        periods.number(values), return_inverse=True, return_counts=True
    )
    groups = _merge_small(sizes)
    # A merged domain lies where most of its rows do.
    centres = np.array([numbers[group[sizes[group].argmax()]] for group in groups])
    if not 2 <= len(centres) <= MAX_DOMAINS or np.ptp(centres) > MAX_SPAN:
        raise UsageError(
            f"The times in {what}, from {spelt(values.min())} to {spelt(values.max())}, give "
            f"{counted(len(centres), 'domain')} of {MIN_ROWS} rows or more, at most "
            f"{np.ptp(centres):,.0f} periods apart. There must be 2 to {MAX_DOMAINS:,}, within "
            f"{MAX_SPAN:,} periods. {_better_cut(values)}"
        )
    ordered, bounds = np.sort(values), np.cumsum([0, *sizes])
    ends = (ordered[[bounds[group[0]], bounds[group[-1] + 1] - 1]] for group in groups)
    names = [" to ".join(dict.fromkeys(map(periods.name, pair))) for pair in ends]
    if merged := [name for group, name in zip(groups, names, strict=True) if len(group) > 1]:
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notices.append(
            f"Merged {counted(int((sizes < MIN_ROWS).sum()), 'period')} of under {MIN_ROWS} rows "
            f"with a neighbour, giving {', '.join(merged[:3])}{more}."
        )
    if options.period and read.are_dates:
        notices += _partial_period_notices(values, options.period)
    if options.domains and len(numbers) < options.domains:
        notices.append(
            f"Rows with equal times stay together, which leaves {len(groups)} domains of the "
            f"{options.domains} asked for."
        )

    time = np.repeat(centres - centres[0], list(map(len, groups)))[period_of_row]
    # A saved model keeps the example, and an exact time may point to one row.
    example = spelt(values[0].astype("M8[D]") if read.are_dates else values[0])
    spelling = read.are_dates, example, read.date_format, read.order, read.first_year
    timeline = Timeline(periods, float(centres[0]), *spelling, float(time.max()), is_local)
    dates = (read.values, read.as_written) if read.are_dates else (None, None)
    return Cut(time, names, notices, timeline, *dates)


def _choose_periods(values: np.ndarray, options: DataOptions, what: str) -> Periods:
    period, most = options.period, min(len(values) // MIN_ROWS, MAX_DOMAINS)
    if options.domains and options.domains > most:
        raise UsageError(
            f"--domains {options.domains} is too many: {counted(len(values), 'row')} in {what} "
            f"allow at most {most:,}. A domain needs {MIN_ROWS}, and the limit is {MAX_DOMAINS:,}."
        )
    if options.domains:
        return EqualBlocks.of(values, options.domains)
    if period and values.dtype.kind == "M":
        return Calendar(period)
    if period and (period != "year" or (values % 1).any() or values.max() > 9999):
        raise UsageError(
            f"--period {period} needs dates, but there are plain numbers in {what}, such as "
            f"{spelt(values[0])}. Leave out --period, use --domains N, or say what they stand for "
            "with --date-format unix, unix-ms, excel or a pattern such as %y%m%d."
        )
    if (count := len(np.unique(values))) > MAX_DOMAINS:
        raise UsageError(
            f"There are {count:,} distinct times in {what}, and the limit is "
            f"{MAX_DOMAINS:,} domains. {_better_cut(values)}"
        )
    return DistinctTimes.of(values, unit=1 if period else None)


def _merge_small(sizes: np.ndarray) -> list[np.ndarray]:
    """The periods of each domain. Merging runs forwards, so later rows change no earlier domain."""
    ends, rows = [], 0
    for count, size in enumerate(sizes, start=1):
        if (rows := rows + size) >= MIN_ROWS:
            ends.append(count)
            rows = 0
    return np.split(np.arange(len(sizes)), ends[:-1])


def _better_cut(values: np.ndarray) -> str:
    """Advice on a cut that gives a workable number of domains."""
    blocks = min(len(values) // MIN_ROWS, len(np.unique(values)), 20)
    if blocks < 2:
        return f"Two domains need at least {2 * MIN_ROWS} rows, at two or more times."
    for period in reversed(PERIODS if values.dtype.kind == "M" else ()):
        numbers, sizes = np.unique(ordinals(values, period), return_counts=True)
        count = len(_merge_small(sizes))
        if 10 <= count <= MAX_DOMAINS and np.ptp(numbers) <= MAX_SPAN:
            return f"Use --period {period}, which gives {count} domains, or --domains {blocks}."
    return f"Use --domains {blocks}."


def _partial_period_notices(dates: np.ndarray, period: str) -> list[str]:
    """Point out a last period whose rows stop earlier than those of the others do."""
    latest = pd.Series(dates).groupby(ordinals(dates, period)).max()
    spans = latest.dt.to_period(FREQUENCIES[period]).dt
    covered = (latest - spans.start_time) / (spans.end_time - spans.start_time)
    if covered.iloc[-1] >= _PARTIAL_SHARE * covered.iloc[:-1].median():
        return []
    name = Calendar(period).name(dates.max())
    return [f"The last {period}, {name}, looks partial: its rows end on {spelt(dates.max())}."]
