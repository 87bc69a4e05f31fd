"""ARFF, split into words as Weka splits it: at commas and any white space, up to the % of a comment."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from widemargin.errors import InputError
from widemargin.readers.options import quoted
from widemargin.readers.rows import Row, Rows

CLASS_NAMES = ("class", "@@class@@", "label", "target")

_tokens = re.compile(r"""%.*|'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}'"]|[^\0- ,{}%'"]+""").findall
_needs_care = re.compile(r"""[%'"{}\0-\b\x0e-\x1b]""").search
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
}
_DATE_FIELDS |= {"HH": "%H", "H": "%H", "mm": "%M", "ss": "%S", "SSS": "%f"}


class _Fault(Exception):
    """What is wrong with the current line."""


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: str
    values: dict[str, None]  # of a nominal attribute, in order
    date_format: str | None = None

    @property
    def default(self) -> str:
        """What a sparse row means by leaving the attribute out."""
        return next(iter(self.values), "0" if self.kind == "numeric" else "")

    def read(self, cell: str) -> str:
        if self.kind == "nominal" and cell and cell not in self.values:
            raise _Fault(f"{quoted(cell)} is not among the values declared for {quoted(self.name)}")
        if self.date_format and cell:
            try:
                return str(datetime.strptime(cell, self.date_format)).removesuffix(" 00:00:00")
            except (ValueError, re.error):  # Java's formats say more than Python's can.
                return cell
        return "" if self.kind == "relational" else cell


def arff_rows(path: Path, content: bytes, notes: list[str]) -> Rows:
    line = 0

    def split_lines() -> Iterator[list[str]]:
        nonlocal line
        for text in io.TextIOWrapper(io.BytesIO(content), encoding="utf-8"):
            line += 1
            if words := _split(text):
                yield words

    def refusal(fault: _Fault) -> InputError:
        return InputError(f"{path}, line {line} is not valid ARFF: {fault}.")

    def rows() -> Iterator[Row]:
        defaults, weights = [attribute.default for attribute in attributes], set()
        checked = [(j, each) for j, each in enumerate(attributes) if each.kind not in ("numeric", "string")]
        try:
            for words in chain(filter(None, [first_row]), lines):
                is_weighted = len(words) > 3 and words[-3] == "{" and words[-1] == "}"
                weights.add(words[-2].removesuffix(".0") if is_weighted else "1")
                cells = _cells(words[:-3] if is_weighted else words, defaults)
                for column, attribute in checked:
                    cells[column] = attribute.read(cells[column])
                yield Row(line, cells)
        except _Fault as fault:
            raise refusal(fault) from None
        if len(weights) > 1:
            notes.append("The rows have weights, which are not used: each row counts once.")

    lines = split_lines()
    try:
        attributes, first_row = _attributes(lines)
    except _Fault as fault:
        raise refusal(fault) from None
    if bags := [attribute.name for attribute in attributes if attribute.kind == "relational"]:
        notes.append(f"The relational attribute {quoted(bags[0])} holds tables, and is read as empty.")
    label, first = _label(attributes), attributes[0]
    is_rival = (
        first.kind == "nominal" and _is_named_class(first.name) and not _is_named_class(label or "class")
    )
    return Rows(
        rows(),
        header=Row(line - bool(first_row), [attribute.name for attribute in attributes]),
        categories=tuple(attribute.name for attribute in attributes if attribute.kind == "nominal"),
        label=label,
        rival_label=first.name if is_rival else None,
    )


def _split(text: str) -> list[str]:
    """A line's words. Quoted ones keep their quotation marks, to tell '{' from a brace and '?' from a gap."""
    if text.isascii() and not _needs_care(text):
        return text.replace(",", " ").split()
    words = _tokens(text)
    if "'" in words or '"' in words:
        raise _Fault("a quotation mark is unclosed")
    return words[:-1] if words and words[-1][0] == "%" else words


def _unquoted(word: str) -> str:
    if word[0] not in "'\"":
        return word
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), word[1:-1])


def _attributes(lines: Iterator[list[str]]) -> tuple[list[_Attribute], list[str]]:
    """The attributes, and whatever follows @data on its line."""
    attributes: list[_Attribute] = []
    depth = 0  # A relational attribute declares attributes of its own, up to its @end.
    for keyword, *words in lines:
        match keyword.lower():
            case "@data" if attributes:
                return attributes, words
            case "@attribute" if len(words) > 1:
                attribute = _attribute(*words)
                attributes += [] if depth else [attribute]
                depth += attribute.kind == "relational"
            case "@end" if depth:
                depth -= 1
            case "@relation":
                pass
            case _:
                raise _Fault("expected @relation, @attribute with a name and a type, or then @data")
    raise _Fault("the file ends before @data")


def _attribute(name: str, kind: str, *rest: str) -> _Attribute:
    name, kind = _unquoted(name), kind.lower()
    if kind == "{":
        if "}" not in rest:
            raise _Fault(f"the values of {quoted(name)} have no closing brace")
        return _Attribute(name, "nominal", dict.fromkeys(map(_unquoted, rest[: rest.index("}")])))
    # All three are real numbers, and a range after them is a remark.
    if kind in ("numeric", "real", "integer"):
        return _Attribute(name, "numeric", {})
    if kind == "date" and rest:
        pattern = re.sub(
            r"([a-zA-Z])\1*", lambda field: _DATE_FIELDS.get(field[0], field[0]), _unquoted(rest[0])
        )
        return _Attribute(name, kind, {}, pattern.replace("'", ""))
    if kind in ("date", "string", "relational"):
        return _Attribute(name, kind, {})
    raise _Fault(f"{quoted(kind)} is no type of attribute")


def _cells(words: list[str], defaults: list[str]) -> list[str]:
    is_sparse = words[0] == "{"
    values = words[2:-1:2] if is_sparse else words
    values = [word if word[0] not in "?'\"" else "" if word == "?" else _unquoted(word) for word in values]
    if not is_sparse:
        if len(values) != len(defaults):
            raise _Fault(f"it has {len(values)} values for {len(defaults)} attributes")
        return values
    if words[-1] != "}" or len(words) % 2:
        raise _Fault("a sparse row is pairs of an index and a value, between braces")
    cells, last = defaults.copy(), -1
    for index, value in zip(words[1:-1:2], values, strict=True):
        if not (index.isdecimal() and len(index) < 10 and last < int(index) < len(cells)):
            raise _Fault(
                f"the indices must rise from 0 to at most {len(cells) - 1}, and one is {quoted(index)}"
            )
        last = int(index)
        cells[last] = value
    return cells


def _is_named_class(name: str) -> bool:
    return name.lower() in CLASS_NAMES


def _label(attributes: list[_Attribute]) -> str | None:
    """The last attribute, as in Weka, unless the declarations point to another."""
    nominal = [attribute.name for attribute in attributes if attribute.kind == "nominal"]
    named = [name for name in nominal if _is_named_class(name)]
    last = attributes[-1].name
    if last in nominal or _is_named_class(last) or not nominal:
        return last
    return named[0] if len(named) == 1 else None
