"""Rows whose neighbours in time are like them. Having seen the days around one gives it away."""

import re
import warnings

import numpy as np
import pandas as pd

from widemargin.arrays import Floats, Indices
from widemargin.errors import InputError
from widemargin.modelling.folds import strata
from widemargin.readers import cells
from widemargin.readers.options import quoted
from widemargin.readers.schema import Samples
from widemargin.training.leaks.columns import Column, Columns, agreement

FEWEST_TIMES = 10
UNIX_TIMES = (6e8, 2.5e9)  # in seconds, from 1989 to 2049
SERIAL_DATES = (30_000, 55_000)  # in a spreadsheet's days, from 1982 to 2050
_is_named_as_date = re.compile(r"(?i)(^|[^a-z])(date|datetime|timestamp)$").search


def is_date(column: Column) -> bool:
    """Whether a column says when each row was recorded. A duration, such as a survival time, does not."""
    if column.count < FEWEST_TIMES:
        return False
    if column.words:
        first = column.words[:100]
        return 2 * sum(1 for word in first if cells.is_date(word)) > len(first)
    values = column.numbers
    low, high, steps = values.min(), values.max(), np.diff(values)
    if column.is_whole and low > 1900_00_00 and high < 2100_00_00:
        months, days = divmod(values % 10_000, 100)
        return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())
    is_in_order = (steps >= 0).all() or (steps <= 0).all()
    is_calendar = any(start < low and high < end for start, end in (UNIX_TIMES, SERIAL_DATES))
    if _is_named_as_date(column.name):
        return bool(is_in_order or low > SERIAL_DATES[0])
    # Sorted salaries may lie among the serial dates, but they spread over decades.
    is_recent = is_calendar and high - low < 0.1 * low
    return bool(is_in_order and (column.mentions_time or is_recent))


def find_times(dates: list[Column], columns: Columns) -> Floats | None:
    """Each row's time, if neighbours share their labels: by a column of dates, or by the file's order."""
    samples = columns.samples
    found = [
        (_persistence(times, columns.y), column, times) for column in dates for times in _readings(column)
    ]
    if found:
        errors, column, times = max(found, key=lambda each: each[0])
        if errors > 2:
            return _noted(times, f"Rows near in {quoted(column.name)} have like labels", samples)
    order = np.arange(len(columns.y), dtype=float)
    if _persistence(order, columns.y) > 3 and _drifts(columns):
        return _noted(order, "Rows near in the file have like features and labels", samples)
    return None


def times_of(column: Column, samples: Samples) -> Floats:
    """The times in the column that --time names."""
    if not (readings := _readings(column)) or column.count < 2:
        raise InputError(f"--time {column.name!r} must hold dates or numbers, and more than one of them.")
    times = max(readings, key=lambda times: _persistence(times, strata(samples.y)))
    return _noted(times, f"{quoted(column.name)} is the time", samples, advice="")


def _noted(
    times: Floats,
    reason: str,
    samples: Samples,
    advice: str = " Give --time to name another column, or --shuffle for random folds.",
) -> Floats:
    y, within = strata(samples.y), ""
    if 0 < np.count_nonzero(np.diff(y[np.argsort(times, kind="stable")])) <= y.max():
        # The classes come one after another, so a plain block would hold a single class.
        times = pd.Series(times).groupby(y).rank(pct=True).to_numpy()
        within = " within each class" if samples.classes else " within each third of the targets"
    samples.note(f"{reason}, so the folds are blocks of time{within}.{advice}")
    return times


def _readings(column: Column) -> list[Floats]:
    """A column as times. Dates such as 1/2/2020 have two readings. An undated row takes its neighbour's."""
    readings = [column.values]
    if column.words:
        with warnings.catch_warnings(action="ignore"):  # pandas warns of the reading that does not fit
            parsed = [
                pd.to_datetime(column.words, errors="coerce", dayfirst=is_day_first, utc=True)
                for is_day_first in (False, True)
            ]
        most = max(each.notna().sum() for each in parsed)
        ranks = [pd.Series(each).rank().to_numpy() for each in parsed if each.notna().sum() == most > 0]
        readings = [
            np.append(each, np.nan)[np.nan_to_num(column.values, nan=-1).astype(int)] for each in ranks
        ]
    return [pd.Series(times).ffill().bfill().to_numpy() for times in readings]


def _persistence(times: Floats, y: Indices) -> float:
    """By how many standard errors the next row in time has the same label more often than by chance."""
    shuffled = np.random.default_rng(0).permutation(len(y))  # rows of one time are in no order
    labels = y[np.lexsort((shuffled, times))]
    return agreement(np.sum(labels[1:] == labels[:-1]), len(y) - 1, len(y) - 1, y)[1]


def _drifts(columns: Columns) -> bool:
    """Whether most measurements move slowly down the file, and not because it is sorted by one of them."""
    table, y = columns.measurements, columns.y
    if table.shape[1] < 2:
        return False
    by_class = table.groupby(y)
    steps = by_class.diff().dropna()
    if ((steps >= 0).all() | (steps <= 0).all()).any():
        return False
    autocorrelation = 1 - (steps**2).mean() / (2 * (table - by_class.transform("mean")).var())
    return bool(autocorrelation.median() > max(0.5, 4 / np.sqrt(len(y))))
