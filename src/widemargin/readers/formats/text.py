"""A text file's content as UTF-8, within the limits on its lines and on how far it may expand."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from widemargin.errors import InputError
from widemargin.files import decompressed
from widemargin.readers.options import require_memory

LONGEST_LINE = 64 * 10**6  # bytes
MOST_EXPANSION = 300  # times the packed size, once the content is larger than:
ANY_EXPANSION_BELOW = 10**7
PIECE = 2**20  # bytes read at a time
FIRST_LINES = 2**16  # bytes split into lines at a time, since often only the first lines are wanted


def require_modest_expansion(path: Path, packed: int, unpacked: int, remedy: str) -> None:
    if unpacked > max(ANY_EXPANSION_BELOW, MOST_EXPANSION * packed):
        raise InputError(
            f"{path} expands to more than {MOST_EXPANSION} times its size, which is the limit. {remedy}"
        )


def pieces(path: Path, encoding: str) -> Iterator[bytes]:
    """The content as UTF-8, without a byte-order mark. A file that should be UTF-8 is passed on unchecked."""
    line, mark = 0, codecs.BOM_UTF8
    for piece in _as_utf8(_unpacked(path), encoding):
        line = 0 if b"\n" in piece or b"\r" in piece else line + len(piece)
        if line > LONGEST_LINE:
            raise InputError(
                f"{path} has a line of more than {LONGEST_LINE // 10**6} MB, which is the limit."
            )
        yield piece.removeprefix(mark)
        mark = b""


def lines(path: Path, encoding: str) -> Iterator[bytes]:
    """The lines, with any line ends, without holding the whole file."""
    last = b""
    for piece in pieces(path, encoding):
        step = max(FIRST_LINES, len(last))
        for start in range(0, len(piece), step):
            *whole, last = (last + piece[start : start + step]).splitlines(keepends=True)
            yield from whole
    yield last


def read_text(path: Path, encoding: str) -> bytes:
    """The whole content, as valid UTF-8."""
    content, check = io.BytesIO(), codecs.getincrementaldecoder("utf-8")()
    for piece in pieces(path, encoding):
        check.decode(piece[:4] if piece.isascii() else piece)  # Its start may have to end a character.
        content.write(piece)
    check.decode(b"", final=True)
    return content.getvalue()


def _unpacked(path: Path) -> Iterator[bytes]:
    size, remedy = 0, "A .npy file is read in passes."
    require_memory(2 * path.stat().st_size, f"Reading {path}", remedy)
    with path.open("rb") as file, decompressed(file, path.suffix) as stream:
        while piece := stream.read(PIECE):
            size += len(piece)
            require_modest_expansion(path, file.tell(), size, "If it is sound, unpack it first.")
            if stream is not file and size % (16 * PIECE) == 0:
                require_memory(size + 16 * PIECE, f"Unpacking {path}", remedy)
            yield piece


def _as_utf8(content: Iterator[bytes], encoding: str) -> Iterator[bytes]:
    try:
        "".encode(encoding)
    except LookupError:
        raise InputError(f"--encoding {encoding} is unknown. Try cp1252 or utf-16.") from None
    if codecs.lookup(encoding).name == "utf-8":
        return content
    return (text.encode() for text in codecs.iterdecode(content, encoding))
