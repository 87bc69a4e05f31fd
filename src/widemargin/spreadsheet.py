"""Text in a CSV file stays text when a spreadsheet opens it."""

import re
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

FORMULA_START = tuple("=+-@\t\r")
# A signed number can call nothing, with or without a unit after it, so "-1" and "-8 dB" keep their spelling.
SIGNED_NUMBER = re.compile(r"[-+](\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?( [\w ,.%]*)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula, such as ``=A1`` or ``-ve``."""
    is_formula = isinstance(cell, str) and len(cell) > 1 and cell.startswith(FORMULA_START)
    return f"'{cell}" if is_formula and not SIGNED_NUMBER.fullmatch(cell) else cell


def csv_text(table: "pd.DataFrame", digits: int = 6) -> str:
    words = table.select_dtypes(exclude=["number", "bool"])
    table = table.assign(**{name: words[name].map(as_text) for name in words}).rename(columns=as_text)
    return table.to_csv(index=False, float_format=f"%.{digits}g", lineterminator="\n")
