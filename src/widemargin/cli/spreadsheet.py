"""Results as CSV in which users' text stays text."""

from typing import Any

import pandas as pd

from widemargin.readers.cells import is_number


def csv_text(table: pd.DataFrame) -> str:
    words = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: words[name].map(_inert) for name in words}).rename(columns=_inert)
    return table.to_csv(index=False, float_format="%.6g", lineterminator="\n")


def _inert(cell: Any) -> Any:
    """A spreadsheet would run `=...` as a formula; after an apostrophe, it shows it."""
    is_formula = isinstance(cell, str) and len(cell) > 1 and cell[0] in "=+-@\t\r" and not is_number(cell)
    return f"'{cell}" if is_formula else cell
