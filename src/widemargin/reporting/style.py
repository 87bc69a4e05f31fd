"""One look for every figure: sized for print, and readable without telling red from green."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from cycler import cycler
from matplotlib.figure import Figure

from widemargin.files import atomic_path

# Okabe and Ito's palette. Each colour comes with a marker of its own.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, BLACK = COLOURS = (
    *("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"),
)
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
GREY = "#8C8C8C"
PAGE_WIDTH = 7.0  # inches

STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 9,
    "grid.alpha": 0.3,
    "image.cmap": "cividis",
    "legend.fontsize": 8,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4,
    "pdf.fonttype": 42,
    "savefig.bbox": "tight",
    "savefig.dpi": 200,
}


def use_style() -> None:
    matplotlib.rcdefaults()  # a user's matplotlibrc must not change the report
    matplotlib.rcParams.update(STYLE)


def canvas(
    rows: int = 1, columns: int = 1, *, width: float = PAGE_WIDTH, height: float = 3.0, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes, as from ``pyplot.subplots``. Sizes are the whole figure's, in inches."""
    figure = Figure(figsize=(width, height), layout="constrained")
    return figure, figure.subplots(rows, columns, **options)


def series(index: int) -> dict[str, Any]:
    """The colour and marker of a plot's n-th line: ``axes.plot(x, y, **series(n))``."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def placeholder(text: str) -> Figure:
    figure = Figure(figsize=(PAGE_WIDTH, 0.6))
    figure.text(0.5, 0.5, text, ha="center", va="center", color=GREY, wrap=True, parse_math=False)
    return figure


def write_figure(figure: Figure, stem: Path, notes: Sequence[str]) -> None:
    """Save as PNG and PDF. The notes are drawn in, so that they travel with the picture."""
    # Settle the layout first, or a legend below the axes would slide down onto the notes.
    figure.draw_without_rendering()
    figure.set_layout_engine(None)
    for legend in figure.legends:
        anchor = legend.get_bbox_to_anchor().transformed(figure.transFigure.inverted()).frozen()
        legend.set_bbox_to_anchor(anchor, figure.transFigure)
    if notes:
        footer = textwrap.fill(" ".join(notes), int(17 * figure.get_figwidth()))
        figure.text(0.01, -0.01, footer, va="top", size=7, color="#555555", parse_math=False)
    frame = figure.get_tightbbox().padded(0.1)  # or each format would draw the figure once more to find it
    for kind, metadata in {"png": {}, "pdf": {"CreationDate": None}}.items():
        with atomic_path(stem.with_suffix(f".{kind}")) as scratch:
            figure.savefig(scratch, format=kind, bbox_inches=frame, metadata=metadata)
