"""The containers of expression data: GEO's series matrix, and the Broad Institute's GCT and CLS."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import islice
from pathlib import Path

from widemargin.errors import InputError
from widemargin.readers.formats.delimited import delimited_rows
from widemargin.readers.options import some
from widemargin.readers.rows import Row, Rows

_geo_marker = re.compile(rb'"?!series_matrix_table_(?:begin|end)[^\r\n]*', re.IGNORECASE)


def geo_rows(path: Path, content: bytes, separator: str | None) -> Rows:
    """The table between the two markers. The samples' characteristics above it are the sample sheet."""
    markers = list(_geo_marker.finditer(content))
    if len(markers) != 2:
        raise InputError(
            f"{path} is not a whole series matrix, which has one table from !series_matrix_table_begin "
            "to !series_matrix_table_end."
        )
    top, table = content[: markers[0].end()].splitlines(), content[markers[0].end() : markers[1].start()]
    rows = delimited_rows(path, table, separator, len(top))
    header = next((row for row in rows.rows if not row.is_blank), None)
    if header is None or len(table.strip().splitlines()[:2]) < 2:
        raise InputError(
            f"{path} describes its samples but has no values. For sequencing, GEO keeps the counts in the "
            "series' supplementary files: read those, with this file as --labels, and --id title if they "
            "go by the samples' titles."
        )
    sheet = _geo_sample_sheet(path, top, rows.separator)
    return replace(rows, header=header, annotations=0, sample_sheet=sheet)


def geo_sample_sheet(path: Path, content: bytes) -> Rows:
    """A series matrix as the labels of another file."""
    begin = _geo_marker.search(content)
    if sheet := _geo_sample_sheet(path, content[: begin.start() if begin else None].splitlines(), None):
        return sheet
    raise InputError(f"{path} has no line !Sample_geo_accession to name its samples.")


def _geo_sample_sheet(path: Path, top: list[bytes], separator: str | None) -> Rows | None:
    """A column for each key of the "key: value" cells. Samples may have a key on different lines."""
    wanted = re.compile(rb'"?!Sample_(geo_accession|title|source_name|characteristics)', re.IGNORECASE).match
    lines = b"\n".join(line if wanted(line) else b"" for line in top)
    columns: dict[str, dict[int, str]] = defaultdict(dict)
    for _, (name, *cells) in delimited_rows(path, lines, separator).rows:
        name = name.strip().lower().removeprefix("!sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells):
            key, colon, value = cell.partition(":")
            if not (colon and name.startswith("characteristics")):
                key, value = name, cell
            elif name != "characteristics":
                key += name.removeprefix("characteristics")  # the second channel of a two-colour array
            if value.strip():
                columns[key.strip()].setdefault(sample, value)
    if not (ids := columns.pop("geo_accession", None)):
        return None
    return _sample_sheet(
        list(ids.values()), {key: [cells.get(sample, "") for sample in ids] for key, cells in columns.items()}
    )


def _sample_sheet(ids: list[str], columns: dict[str, list[str]]) -> Rows:
    rows = (Row(line, list(cells)) for line, cells in enumerate(zip(ids, *columns.values(), strict=True), 1))
    return Rows(rows, unit="sample", header=Row(0, ["sample id", *columns]))


def gct_rows(path: Path, content: bytes, separator: str | None) -> Rows:
    """Versions 1.2 and 1.3. The second line counts the genes and samples, and in 1.3 their annotations."""
    rows = delimited_rows(path, content, separator)
    filled = (row for row in rows.rows if not row.is_blank)
    top = list(islice(filled, 3))
    sizes = " ".join(top[1].cells).split() if len(top) == 3 else []
    if len(sizes) not in (2, 4) or not all(size.isdecimal() and len(size) < 10 for size in sizes):
        raise InputError(f"{path} is not a GCT file, whose second line counts the genes and the samples.")
    genes, samples, gene_notes, sample_notes = [*map(int, sizes), 1, 0][:4]
    header, described = top[2], list(islice(filled, sample_notes))
    names = slice(1 + gene_notes, 1 + gene_notes + samples)
    found = sum(1 for name in header.cells[names.start :] if name.strip())
    height = sum(1 for line in content.splitlines() if line.strip(b" \t,;")) - 3 - sample_notes
    if (height, found) != (genes, samples) or any(len(row.cells) < names.stop for row in described):
        raise InputError(
            f"{path}, line {top[1].line} declares {genes:,} genes and {samples:,} samples, "
            f"and the table has {height:,} and {found:,}."
        )
    sheet = _sample_sheet(header.cells[names], {row.cells[0]: row.cells[names] for row in described})
    return replace(rows, header=header, annotations=gene_notes, sample_sheet=sheet if described else None)


def cls_labels(path: Path, content: bytes) -> list[str]:
    """The counts, then # and the classes' names, then each sample's class by name or by code."""
    lines = [words for line in content.decode().splitlines() if (words := line.replace("#", "# ").split())]
    if len(lines) < 3 or len(lines[0]) != 3 or lines[1][0] != "#":
        raise InputError(
            f"{path} is not a CLS file of classes, which has a line of three counts, a line of # and the "
            "classes' names, and a line of labels."
        )
    names, labels = lines[1][1:], [word for line in lines[2:] for word in line]
    codes = list(dict.fromkeys(labels))
    if lines[0][:2] != [str(len(labels)), str(len(names))] or len(codes) > len(names):
        raise InputError(
            f"{path} declares {lines[0][0]} samples in {lines[0][1]} classes, and has {len(labels):,} labels "
            f"of {len(codes)} kinds and {len(names)} names."
        )
    if set(codes) <= set(names):
        return labels
    # Some programs match codes to names in the order of first use, and others by their number.
    if len(codes) < len(names) or (all(map(str.isdecimal, codes)) and codes != sorted(codes, key=float)):
        raise InputError(
            f"{path}: the codes first appear as {some(codes)}, so it is unclear which of {some(names)} "
            "each means. Write the names in place of the codes."
        )
    meaning = dict(zip(codes, names, strict=True))
    return [meaning[label] for label in labels]
