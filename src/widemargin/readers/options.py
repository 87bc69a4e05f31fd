"""What a user can say about a file. Imports stay light, for `--help`."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from widemargin.errors import InputError

Format = Literal["table", "sheet", "parquet", "arff", "geo", "gct", "libsvm", "mat", "npz", "npy"]
Task = Literal["classify", "regress", "novelty"]
LARGEST = 1e150  # beyond this, squares overflow


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field is the command-line option of the same name; docs/files.md explains them."""

    task: Literal["auto"] | Task | None = None  # None is for a command that knows only classes
    label: str | None = None
    labels: Path | None = None
    na_labels: Literal["class", "missing"] | None = None
    id: str | None = None
    group: str | None = None
    ignore: tuple[str, ...] = ()
    text: tuple[str, ...] = ()
    number: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    time: str | None = None
    shuffle: bool = False
    correct: Literal["auto", "depth", "log", "none"] = "auto"
    transpose: bool = False
    format: Format | None = None
    header: int | None = None
    separator: str | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str = "utf-8"
    sheet: str | None = None
    variable: str | None = None
    shift_indices: int | None = None


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items, for a message."""
    items = list(items)
    shown = ", ".join(quoted(item) if isinstance(item, str) else str(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most:,} more"


def quoted(text: str) -> str:
    """Users' text on one short line, with control characters escaped."""
    return repr(str(text) if len(text) <= 60 else f"{text[:57]}...")


def require_memory(size: float, what: str, remedy: str) -> None:
    """Refuse, before allocating them, `size` bytes that this process cannot have."""
    from widemargin.memory import available_bytes

    if size > (free := available_bytes()):
        raise InputError(
            f"{what} needs about {size / 1e9:,.2f} GB of memory, and {free / 1e9:.2f} GB is free. {remedy}"
        )
