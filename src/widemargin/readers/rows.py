"""Delimited text, spreadsheets and ARFF, as numbered rows of text cells. Blank rows are left out."""

import codecs
import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from widemargin.errors import InputError
from widemargin.files import open_content
from widemargin.readers.options import Options, some

SEPARATORS = "\t;,|"  # the comma comes late: it may be the decimal mark of a file that uses another
HEAD = 100  # the rows from which a table's layout is judged


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Rows:
    """The rows, and what their format says about them."""

    rows: Iterator[Row]
    unit: str = "line"
    separator: str | None = None
    has_header: bool = False  # for certain, as the first row
    text: tuple[str, ...] = ()  # columns declared to be categories
    label: str | None = None  # the column that the format's convention makes the label


def open_text(path: Path, options: Options) -> TextIO:
    try:
        is_utf8 = codecs.lookup(options.encoding).name == "utf-8"
    except LookupError:
        raise InputError(f"--encoding {options.encoding} is unknown. Try cp1252 or utf-16.") from None
    return open_content(path, "rt", encoding="utf-8-sig" if is_utf8 else options.encoding, newline="")


def delimited_rows(path: Path, stream: TextIO, options: Options) -> Rows:
    head = list(islice(stream, HEAD))
    if head and head[0].lower().startswith("sep="):  # Excel's hint
        head[0] = "\n"
    separator = options.separator or _separator(head)
    separator = {"tab": "\t", "\\t": "\t", "space": " "}.get(separator, separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise InputError("--separator takes one character, or the word tab or space.")

    def rows() -> Iterator[Row]:
        reader, line = _split(chain(head, stream), separator, strict=True), 1
        try:
            for cells in reader:
                yield Row(line, cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line}: a quotation mark is unclosed or misplaced ({error})."
            ) from None

    return Rows(_filled(rows()), separator=separator)


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Any:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _separator(head: list[str]) -> str:
    """The separator that splits most rows into the same number of cells; spaces only if no other splits."""

    def agreeing_rows(separator: str) -> int:
        try:
            widths = [len(cells) for cells in _split(filter(str.strip, head), separator)]
        except csv.Error:
            return 0
        return widths.count(usual_width(widths)) if widths and usual_width(widths) > 1 else 0

    counts = {separator: agreeing_rows(separator) for separator in SEPARATORS}
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] else " " if agreeing_rows(" ") else ","


def usual_width(widths: list[int]) -> int:
    """The commonest width, going by the later rows: the earlier ones may be a title."""
    later, overall = Counter(widths[len(widths) // 2 :]), Counter(widths)
    return max(later, key=lambda width: (later[width], overall[width]))


def sheet_rows(path: Path, options: Options) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            if options.sheet not in (None, *book.sheet_names):
                raise InputError(f"{path} has no sheet {options.sheet!r}, only {some(book.sheet_names)}.")
            sheets = [
                book.get_sheet_by_name(name, load_merged_cells=False)
                for name in book.sheet_names
                if options.sheet in (None, name)
            ]
            tables = [sheet for sheet in sheets if min(sheet.height, sheet.width) > 1]
            if len(tables) > 1:
                raise InputError(
                    f"{path} has the sheets {some(t.name for t in tables)}. Choose one with --sheet."
                )
            values = (tables or sheets)[0].to_python(skip_empty_area=False)
    except CalamineError as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}).") from None
    return Rows(_filled(_as_rows(values)), unit="row")


def arff_rows(path: Path, stream: TextIO) -> Rows:
    import arff

    line, kinds = 0, dict[str, Any]()

    def counted_lines() -> Iterator[str]:
        nonlocal line
        for text in stream:
            line += 1
            yield text

    def rows() -> Iterator[Row]:
        try:
            content = arff.load(counted_lines(), return_type=arff.DENSE_GEN)
            kinds.update(content["attributes"])
            for values in chain([kinds], content["data"]):
                yield Row(line, list(map(_as_text, values)))
        except UnicodeError:
            raise
        except (arff.ArffException, ValueError, OverflowError) as error:
            raise InputError(f"{path}, line {line} is not valid ARFF ({type(error).__name__}).") from None

    body = rows()
    header = next(body)
    nominal = tuple(name for name, kind in kinds.items() if isinstance(kind, list))
    return Rows(chain([header], body), has_header=True, text=nominal, label=header.cells[-1])


def frame_rows(frame: Any) -> Rows:
    """A pandas DataFrame."""
    values = frame.astype(object).where(frame.notna(), None).itertuples(index=False)
    return Rows(_as_rows(chain([frame.columns], values), start=0), "row", has_header=True)


def _as_rows(values: Iterable[Iterable[Any]], start: int = 1) -> Iterator[Row]:
    return (Row(line, list(map(_as_text, row))) for line, row in enumerate(values, start))


def _as_text(value: Any) -> str:
    if not isinstance(value, float):
        return "" if value is None else str(value)
    text = str(value).removesuffix(".0")
    return f"{text}0" if text[-4:-3] == "." and "e" not in text else text  # 1.2340 cannot be taken for 1,234


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(map(str.strip, row.cells)))
