"""One module for each kind of file. This one tells which kind a file is, and opens those that are tables."""

import re
from pathlib import Path

from widemargin.errors import InputError
from widemargin.files import COMPRESSIONS, open_content
from widemargin.readers.formats import arff, delimited, frames, genes, libsvm, sheets, text
from widemargin.readers.options import Options
from widemargin.readers.rows import Rows

SUFFIXES = {
    **dict.fromkeys([".csv", ".tsv"], "table"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "sheet"),
    **dict.fromkeys([".libsvm", ".svm", ".svmlight"], "libsvm"),
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **{f".{kind}": kind for kind in ("arff", "gct", "cls", "mat", "npz", "npy")},
}
TEXT_FORMATS = ("table", "arff", "geo", "gct", "cls", "libsvm")
TABLE_FORMATS = ("table", "arff", "geo", "gct", "sheet", "parquet")

# How a file starts, where that settles its format whatever its name is.
SIGNATURES = {
    "parquet": rb"PAR1[\x15\x19]",
    "npy": rb"\x93NUMPY",
    "mat": rb"MATLAB \d\.\d MAT-file",
}
TEXT_SIGNATURES = {
    "geo": rb'(?i)\s*"?!series_',
    "gct": rb'\s*"?#1\.[23]"?[\t,; ]*[\r\n]',
    "arff": rb"(?i)(\s|%[^\r\n]*+)*+@relation\b",
}
_is_binary = re.compile(rb"(?s)(?!\xff\xfe|\xfe\xff).*[\x01-\x08]").match  # UTF-16 has such bytes too


def format_of(path: Path, encoding: str) -> str:
    is_compressed = path.suffix.lower() in COMPRESSIONS
    named = SUFFIXES.get((Path(path.stem) if is_compressed else path).suffix.lower())
    with open_content(path) as stream:
        start = stream.read(1024)
    kind = _matching(SIGNATURES, start) or named
    if kind not in (None, *TEXT_FORMATS) and (kind != "sheet" or _is_binary(start)):
        if is_compressed:
            raise InputError(f"{path}: only text formats can be compressed. Unpack it first.")
        return str(kind)
    if encoding == "utf-8" and _is_binary(start):
        raise InputError(
            f"{path} is not text, and its name shows no other format that can be read. If it is packed, "
            "unpack it; if it is a workbook or a NumPy archive, give it its usual suffix; or save it as CSV."
        )
    # Many programs write tab-separated text and call it .xls.
    start = next(text.pieces(path, encoding), b"")
    if kind := _matching(TEXT_SIGNATURES, start) or (None if named == "sheet" else named):
        return kind
    return "libsvm" if libsvm.is_libsvm(start) else "table"


def _matching(signatures: dict[str, bytes], start: bytes) -> str | None:
    return next((kind for kind, pattern in signatures.items() if re.match(pattern, start)), None)


def table_rows(path: Path, kind: str, options: Options, notes: list[str]) -> Rows:
    """The rows of a file in one of the `TABLE_FORMATS`."""
    if kind == "sheet":
        return sheets.sheet_rows(path, options.sheet, "Choose one with --sheet.", notes)
    if kind == "parquet":
        return frames.parquet_rows(path, notes)
    if kind == "table":
        return delimited.file_rows(path, options.encoding, options.separator)
    content = text.read_text(path, options.encoding)
    if not content or content.isspace():
        raise InputError(f"{path} is empty.")
    if kind == "arff":
        return arff.arff_rows(path, content, notes)
    return (genes.geo_rows if kind == "geo" else genes.gct_rows)(path, content, options.separator)
