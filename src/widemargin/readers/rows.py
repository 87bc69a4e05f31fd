"""What each format's reader hands over: numbered rows of text cells, and what the format says about them."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from widemargin.readers.grid import Grid

HEAD = 100  # the rows from which a table's layout is judged
MOST_COLUMNS = 2_000_000


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.cells))


class Body(NamedTuple):
    """The rows below the header."""

    grid: Grid
    lines: np.ndarray


@dataclass
class Rows:
    """A table as its file has it.

    Attributes
    ----------
    rows : all but the empty lines, and but a declared `header`.
    header : the column names, where the format declares them.
    body : the rows, where they come as columns with types. `rows` is then unused.
    parse : a quick way to the rows, given the first few. It gives None if they
        are not regular, and they are then taken from `rows`.
    categories : the columns that are declared to be categories. Their spelling is exact.
    label : the column that the format makes the label.
    rival_label : another column, whose name says that it is the label.
    annotations : in a format that has samples in columns, how many columns after the first are no samples.
    sample_sheet : what such a file says about its samples, with their ids in the first column.
    """

    rows: Iterator[Row] = field(default_factory=lambda: iter(()))
    unit: str = "line"
    separator: str | None = None
    header: Row | None = None
    body: Body | None = None
    parse: Callable[[list[Row]], Body | None] | None = None
    categories: tuple[str, ...] = ()
    label: str | None = None
    rival_label: str | None = None
    annotations: int | None = None
    sample_sheet: "Rows | None" = None

    @property
    def are_all_samples(self) -> bool:
        """Whether the format leaves no room for titles, blank rows and totals."""
        return self.header is not None and self.annotations is None


def usual_width(widths: list[int]) -> int:
    """The commonest width, going by the later rows: the earlier ones may be a title."""
    later, overall = Counter(widths[len(widths) // 2 :]), Counter(widths)
    return max(later, key=lambda width: (later[width], overall[width]))
