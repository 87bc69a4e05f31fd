"""Files that would expand hugely are refused at a stated limit, or read without expanding."""

import bz2
import gzip
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from widemargin.errors import InputError

MEGABYTE = 10**6


@pytest.mark.parametrize(
    ("name", "module", "text", "megabytes"),
    [
        ("line.csv.gz", gzip, b"1", 1000),
        ("rows.csv.bz2", bz2, b"1,2,a\n", 10_000),
        ("rows.svm.bz2", bz2, b"1 1:" + b"0" * 5000 + b"\n", 10_000),
    ],
    ids=["one line", "rows", "LIBSVM"],
)
def test_a_file_that_expands_hugely_is_refused_in_little_memory(read, name, module, text, megabytes):
    content = module.compress(text * (MEGABYTE // len(text))) * megabytes
    tracemalloc.start()
    with pytest.raises(InputError, match="which is the limit"):
        read(content, name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * MEGABYTE


def test_a_line_or_a_row_beyond_the_limit_is_refused(read):
    with pytest.raises(InputError, match="a line of more than 64 MB"):
        read(b"1" * 70 * MEGABYTE)
    with pytest.raises(InputError, match="more than 2,000,000 columns"):
        read(b"1," * 2_000_001)


def test_packed_containers_that_expand_hugely_are_refused(read, tmp_path):
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/worksheets/sheet1.xml", b" " * 11 * MEGABYTE)
    table = pa.table({"a": pa.nulls(10 * MEGABYTE)})
    with parquet.ParquetWriter(tmp_path / "a.parquet", table.schema) as writer:
        for _ in range(2):
            writer.write_table(table)
    for name in ("a.xlsx", "a.parquet"):
        with pytest.raises(InputError, match="more than 300 times its size"):
            read(None, name)


@pytest.mark.parametrize("stray", ["XFD1048576", "XFD2", "A1048576", "F3", "B40"])
def test_a_sheet_with_a_stray_cell_is_read(read, tmp_path, stray):
    book = openpyxl.Workbook()
    for row in [["a", "b", "kind"], *([i + 0.5, i % 7, "xy"[i % 2]] for i in range(30))]:
        book.active.append(row)
    book.active[stray] = "check this"
    book.save(tmp_path / "data.xlsx")
    samples = read(None, "data.xlsx")
    assert samples.X.tolist() == [[i + 0.5, i % 7] for i in range(30)]
    assert "Skipped as stray cells outside the table: 'check this'." in samples.notes


def test_an_opendocument_sheet_with_a_stray_cell_is_read(read, tmp_path):
    def row(*cells, before=""):
        cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
        return f"<table:table-row>{before}{''.join(map(cell.format, cells))}</table:table-row>"

    gap = '<table:table-cell table:number-columns-repeated="16000"/>'
    rows = [row("a", "b", "label"), row(1, 2, "x"), row(3, 4, "y")]
    rows += [
        f'<table:table-row table:number-rows-repeated="1048000">{gap}</table:table-row>',
        row(0, before=gap),
    ]
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="S">{"".join(rows)}</table:table>')
    assert read(None, "a.ods").X.tolist() == [[1, 2], [3, 4]]


def test_a_job_s_memory_limit_is_obeyed(read, tmp_path, monkeypatch):
    np.savez(tmp_path / "a.npz", X=np.eye(2), y=[0, 1])
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1")
    for content, name in [("x,label\n1,a\n2,b\n", "a.csv"), (None, "a.npz")]:
        with pytest.raises(InputError, match="GB of memory"):
            read(content, name)
