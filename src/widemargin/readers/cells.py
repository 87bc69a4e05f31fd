"""What a cell's text means: a number, a missing value, a date, or one spelling of a name."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

CHUNK = 2**16  # cells worked on at a time
MISSING = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "-nan", "null", "?"}
    | {"#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}  # spreadsheets' failed formulas
)
MISSING_NUMBER = MISSING | {"none", "-", "--", "."}  # among words, these can be categories

_PLAIN = r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|(?i:inf|infinity))"
_NUMBER = {
    ".": rf"{_PLAIN}|[-+]?[1-9]\d{{0,2}}([, ]\d{{3}})+(\.\d*)?",
    ",": _PLAIN.replace(r"\.", ",") + r"|[-+]?[1-9]\d{0,2}([. ]\d{3})+(,\d*)?",
}
_is_plain = re.compile(_PLAIN).fullmatch
_is_number = re.compile("|".join(_NUMBER.values())).fullmatch

# Such as <0.5, $12, (3.5), 45% and 12 kg.
is_dressed_number = re.compile(
    r"[<>=~≤≥≈$€£¥(\-+ ]*\d[\d.,' ]*([-%‰)$€£*]|[^\W\d]{1,5}(/\w+)?|°\w)?"
).fullmatch
is_date = re.compile(
    r"([A-Za-z]{3,9},? )?"  # a day of the week
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ](\d\d?|[A-Za-z]{3,9})[-/. ]\d\d(\d\d)?"
    r"|[A-Za-z]{3,9}\.? \d\d?,? \d{4})(,?[ T]\d\d?:\d\d.*)?"
).fullmatch


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
    return cell.isdecimal() or bool(_is_number(cell))


def is_fraction(cell: str) -> bool:
    """Whether a cell is a number but not a whole one."""
    plain = cell.replace(",", ".")
    return bool(_is_plain(plain)) and not float(plain).is_integer()


def is_word(cell: str) -> bool:
    """Whether a cell is neither a number nor missing."""
    return not is_number(cell) and cell.lower() not in MISSING_NUMBER


def numbers(cells: pa.Array, mark: str) -> np.ndarray:
    """The cells' values with `mark` as the decimal mark; NaN where they are not such numbers."""
    values = np.empty(len(cells))
    for start in range(0, len(cells), CHUNK):
        chunk = cells[start : start + CHUNK]
        if not pc.all(pc.string_is_ascii(chunk)).as_py():
            chunk = pc.replace_substring(pc.utf8_normalize(chunk, "NFKC"), "\N{MINUS SIGN}", "-")
        chunk = pc.if_else(pc.match_substring_regex(chunk, f"^({_NUMBER[mark]})$"), chunk, None)
        for old, new in [(" ", ""), (",", "")] if mark == "." else [(" ", ""), (".", ""), (",", ".")]:
            if contains(chunk, old):
                chunk = pc.replace_substring(chunk, old, new)
        values[start : start + len(chunk)] = chunk.cast(pa.float64()).to_numpy(zero_copy_only=False)
    return values


def has_number_with_comma(cells: pa.Array) -> bool:
    with_comma = cells.filter(pc.match_substring(cells, ","))
    some = with_comma[:100]  # Where there are any, these few nearly always show it.
    return any((~np.isnan(numbers(part, mark))).any() for part in (some, with_comma) for mark in ",.")


def contains(cells: pa.Array, text: str) -> bool:
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def folded(text: str) -> str:
    """What is left of a name without its letter case, spacing, Unicode form and final period."""
    if text.isascii() and text.isidentifier():  # most names, quickly
        return text.lower()
    text = " ".join(unicodedata.normalize("NFKC", text).replace("\0", "").split())
    if _is_plain(text) and len(text) < 16:  # 1, 1.0 and +1; longer runs of digits are not exact as floats
        return str(float(text) + 0.0).removesuffix(".0")
    return text.casefold().removesuffix(".") or text


def unify(values: Iterable[str]) -> dict[str, str]:
    """Map each spelling to the commonest spelling of the same name.

    Letter case is kept where it is likely to carry meaning, as in the genotypes AA, Aa and aa, or AaBb.
    """
    spellings = defaultdict(list)
    for value, _ in Counter(values).most_common():
        spellings[folded(value)].append(value)
    unified: dict[str, str] = {}
    for name, group in spellings.items():
        is_code = len(name) <= 2 and name != "no" and name.isalpha()
        is_odd = any(v not in (v.lower(), v.upper(), v.title(), v.capitalize()) for v in group)
        unified |= {value: value if is_code or is_odd else group[0] for value in group}
    return unified


def typed_labels(labels: list[Any]) -> np.ndarray:
    """A file's labels in the type that pandas gives them: whole numbers, fractions, truth values or text."""
    if all(isinstance(label, str) for label in labels):
        if {label.lower() for label in labels} == {"true", "false"} and len(labels) == 2:
            return np.array([label.lower() == "true" for label in labels])
        # Codes such as 007 stay text, and so do digits that a float cannot tell apart.
        if all(_is_plain(label) and len(label) < 16 and not re.match(r"0\d", label) for label in labels):
            values = np.array(list(map(float, labels)))
            if len(set(values)) == len(labels) and np.abs(values).max() < 1e15:
                return values if (values % 1).any() else values.astype(np.int64)
    return np.asarray(labels)


def positions(wanted: Iterable[str], among: Iterable[str]) -> np.ndarray:
    """Where each wanted name is, as spelt or else in the only other spelling there is; -1 if nowhere."""
    wanted, exact = list(wanted), {name: position for position, name in enumerate(among)}
    loose: dict[str, int] = {}
    if strangers := set(wanted) - exact.keys():
        for name, position in exact.items():
            key = folded(name)
            loose[key] = -1 if key in loose else position
    found = exact | {name: loose.get(folded(name), -1) for name in strangers}
    return np.array([found[name] for name in wanted], dtype=np.intp)
