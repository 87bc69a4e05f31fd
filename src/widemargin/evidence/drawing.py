"""What the pages' figures share: the report's style, and the way into a page."""

import io
import warnings
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from widemargin.reporting import style

SQUARE: dict[str, Any] = {"width": 3.4, "height": 3.2}  # inches
LONGEST_NAME = 28
LINE_STYLES = ("-", "--", ":")
MOST_TOLD_APART = len(LINE_STYLES) * len(style.COLOURS)


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the report's style. A $ in a name is only a $, and the browser finds the letters."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        style.use_style()
        matplotlib.rcParams.update(
            {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "widemargin"}
        )
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


def embedded(figure: Figure) -> str:
    """The figure as the address of an image, which can be saved from the page as SVG."""
    content = io.BytesIO()
    figure.savefig(content, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(content.getvalue()).decode()}"


def short(name: str) -> str:
    """A user's name as a label: on one line, and with no character that SVG forbids."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"


def line(index: int) -> dict[str, Any]:
    """A colour and a line style that no other of the first `MOST_TOLD_APART` lines has."""
    turn, colour = divmod(index, len(style.COLOURS))
    return {"color": style.COLOURS[colour], "linestyle": LINE_STYLES[turn % len(LINE_STYLES)]}
