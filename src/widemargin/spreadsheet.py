"""Text in a CSV file stays text when a spreadsheet opens it."""

import re
from typing import Any

FORMULA_START = tuple("=+-@\t\r")
# A signed number can call nothing, with or without a unit after it, so "-1" and "-8 dB" keep their spelling.
SIGNED_NUMBER = re.compile(r"[-+](\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?( [\w ,.%]*)?")


def as_text(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula, such as ``=A1`` or ``-ve``."""
    is_formula = isinstance(cell, str) and len(cell) > 1 and cell.startswith(FORMULA_START)
    return f"'{cell}" if is_formula and not SIGNED_NUMBER.fullmatch(cell) else cell
