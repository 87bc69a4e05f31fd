"""A last row that sums up the others, and so is no sample."""

import numpy as np

from widemargin.readers.numbers import Numbers
from widemargin.readers.table import Table

TOTALS = {"total", "totals", "sum", "grand total", "mean", "average"}
FEWEST_IDS = 10  # distinct values that are taken for ids, and not for categories


def says_total(cell: str) -> bool:
    return cell.strip().lower().removesuffix(":") in TOTALS


def totals_row(table: Table) -> int | None:
    """The last row, if it starts with "Total" or the like, and that is not just one of a column's categories.

    It is no category if the column holds numbers or ids, or if the row's numbers are the sums or means.
    """
    last = table.shape[0] - 1
    if last < 1 or not np.isnan(table.values(0)[last]) or not says_total(table.cell(last, 0)):
        return None
    above = list(filter(None, table.column(0)[:last]))
    if any(map(says_total, set(above))):
        return None
    numbers = Numbers(table, None)
    if numbers.is_number[:last, 0].sum() == len(above) or len(set(above)) == len(above) >= FEWEST_IDS:
        return last
    given = numbers.is_number[last]
    matches = np.zeros(given.sum(), bool)
    with np.errstate(all="ignore"):
        for values in (values[:, given] for values in numbers.values):
            sums, counts = np.nansum(values[:last], axis=0), (~np.isnan(values[:last])).sum(axis=0)
            for summary in (sums, sums / counts):
                matches |= (counts > 1) & np.isclose(values[last], summary, rtol=0.01, atol=0.005)
    return last if matches.sum() >= 0.75 * len(matches) else None
