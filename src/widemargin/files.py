"""Writing files atomically, and reading them through their compression."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
READ_ERRORS = (OSError, EOFError, zlib.error, lzma.LZMAError)


def open_content(path: Path, mode: str = "rb", **options: Any) -> Any:
    """Open a file for reading, decompressed if its suffix says so."""
    return COMPRESSIONS.get(path.suffix.lower(), open)(path, mode, **options)


def decompressed(file: IO[bytes], suffix: str) -> IO[bytes]:
    """The content of an open file, whose own position then tells how much of it has been used."""
    return COMPRESSIONS[suffix.lower()](file) if suffix.lower() in COMPRESSIONS else file


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` when the block ends, and vanishes if the block fails.

    The scratch path has the same suffix, for writers that choose a format by it. Missing folders are made.
    """
    path = Path(path)
    if path.exists() and not path.is_file():  # renaming over /dev/null or a pipe would destroy it
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{uuid4().hex}{path.suffix}")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)  # a private file stays private
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically, with its line ends as given."""
    with atomic_path(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
