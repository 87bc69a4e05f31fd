"""The body of a large, clean table, straight from its file.

From 3.1, pandas parses a file on all cores, rounds every number correctly, and is quicker than Arrow.
It forgives more than we do, so whatever it may have glossed over is left to `delimited`.
"""

import re
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from widemargin.readers.cells import is_word
from widemargin.readers.grid import TEXT, Grid
from widemargin.readers.rows import Body, Row

HAS_EXACT_PARSER = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
MOST_COLUMNS = 300  # pandas has a higher cost for each column than Arrow.
_is_small_count = re.compile(r"0|[1-9]\d{0,3}").fullmatch


def clean_body(
    path: Path, separator: str, top: list[Row], numeric: Collection[int], as_text: Callable[[], pa.Table]
) -> Body | None:
    """The rows from `top` on, if the `numeric` columns hold only numbers, and the others only plain words."""
    line, width = top[0].line, len(top[0].cells)
    # Above the second line there may be a cell with a line break, which pandas would count as one line.
    if not HAS_EXACT_PARSER or line > 2 or width > MOST_COLUMNS or any(len(r.cells) != width for r in top):
        return None
    others = [j for j in range(width) if j not in numeric]
    text = {j: "str" for j in others if _could_be_respelt({row.cells[j] for row in top})}
    layout = {"sep": separator, "header": None, "skiprows": line - 1, "skip_blank_lines": False}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(path.absolute(), dtype=text, na_filter=False, compression=None, **layout)
    except ValueError:
        return None
    allowed = [("int64", "float64") if j in numeric else ("int64", "str") for j in range(width)]
    if frame.shape[1] != width or any(str(kind) not in allowed[j] for j, kind in frame.dtypes.items()):
        return None
    columns = [pa.array(column, from_pandas=False) for _, column in frame.items()]
    for j, words in zip(others, _encoded([columns[j] for j in others]), strict=True):
        columns[j] = words
        # A short row is filled up with empty cells, and a quotation mark after a space is kept.
        pattern = r'["\r\n]' + "|^$" * (j == width - 1)
        if words.null_count or pc.any(pc.match_substring_regex(words.dictionary, pattern)).as_py():
            return None
    grid = Grid.of_columns(pa.table(columns, list(map(str, range(width)))), as_text)
    return Body(grid, np.arange(line, line + len(frame), dtype=np.uint32))


def _encoded(columns: list[pa.Array | pa.ChunkedArray]) -> Iterator[pa.DictionaryArray]:
    """Each column as its spellings and a code for each cell. Each chunk of a column can take a core."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        pending = [threads.map(pc.dictionary_encode, getattr(each, "chunks", [each])) for each in columns]
    for first, *rest in pending:
        whole = pa.chunked_array([first, *rest]).unify_dictionaries().combine_chunks() if rest else first
        yield pa.DictionaryArray.from_arrays(whole.indices, whole.dictionary.cast(TEXT), safe=False)


def _could_be_respelt(cells: set[str]) -> bool:
    """Whether pandas must be told that a column is text, which is slower. It would read 007 as 7."""
    has_words = any(is_word(cell.strip()) and cell.strip().lower() not in ("true", "false") for cell in cells)
    return not has_words and not all(map(_is_small_count, cells))
