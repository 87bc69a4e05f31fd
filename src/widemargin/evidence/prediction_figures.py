"""Figures of held-out predictions: a classifier's curves, a regression's errors, and methods side by side."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve, roc_curve

from widemargin.arrays import Floats
from widemargin.evidence.drawing import MOST_TOLD_APART, SQUARE, line, short
from widemargin.evidence.held_out import HeldOut
from widemargin.reporting import style

GUIDE: dict[str, Any] = {"color": style.GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 0}
MOST_VECTOR_POINTS = 2_000
UNIT = (-0.02, 1.02)


def roc(held_out: HeldOut) -> Figure:
    figure, axes = _class_canvas(held_out)
    for code, look in _curves(held_out).items():
        false, true, _ = roc_curve(held_out.truth == code, held_out.probabilities[:, code])
        axes.plot(false, true, **look)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.set(xlabel="1 - specificity", ylabel="Sensitivity")
    return _with_legend(figure, held_out)


def precision_recall(held_out: HeldOut) -> Figure:
    figure, axes = _class_canvas(held_out)
    for code, look in (curves := _curves(held_out)).items():
        is_true = held_out.truth == code
        precision, recall, _ = precision_recall_curve(
            is_true, held_out.probabilities[:, code], drop_intermediate=True
        )
        axes.plot(recall, precision, drawstyle="steps-post", **look)
        if len(curves) == 1:
            axes.axhline(is_true.mean(), **GUIDE)
    axes.set(xlabel="Recall (sensitivity)", ylabel="Precision")
    return _with_legend(figure, held_out)


def calibration(held_out: HeldOut) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    stated, found = zip(*held_out.calibration(), strict=True)
    shares, lows, highs = np.transpose(found)
    axes.plot([0, 1], [0, 1], **GUIDE)
    axes.vlines(stated, lows, highs, linewidth=1)
    axes.plot(stated, shares, "o")
    classes = held_out.samples.classes
    which = short(classes[1]) if len(classes) == 2 else "the likeliest class"
    axes.set(
        xlim=UNIT, ylim=UNIT, xlabel=f"Probability of {which}", ylabel="Share that came true", box_aspect=1
    )
    return figure


def predicted_against_true(held_out: HeldOut) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    _points(axes, held_out.truth, held_out.predicted)
    ends = min(axes.get_xlim()[0], axes.get_ylim()[0]), max(axes.get_xlim()[1], axes.get_ylim()[1])
    axes.plot(ends, ends, **GUIDE)
    axes.set(xlim=ends, ylim=ends, xlabel="True value", ylabel="Prediction")
    return figure


def errors_against_predicted(held_out: HeldOut) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    _points(axes, held_out.predicted, held_out.predicted - held_out.truth)
    axes.axhline(0, **GUIDE)
    axes.set(xlabel="Prediction", ylabel="Error (prediction - true value)")
    return figure


def error_histogram(held_out: HeldOut) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    axes.hist(held_out.predicted - held_out.truth, int(np.clip(np.sqrt(len(held_out.truth)), 5, 50)))
    axes.axvline(0, **GUIDE | {"zorder": 2})
    axes.set(xlabel="Error (prediction - true value)", ylabel="Predictions")
    return figure


def methods(scores: Mapping[str, Floats], title: str) -> Figure:
    """Each method's score on each fold. The first method is the baseline."""
    figure, axes = style.canvas(height=0.8 + 0.32 * len(scores))
    for place, folds in enumerate(scores.values()):
        axes.plot(
            folds,
            place + np.linspace(-0.12, 0.12, len(folds)),
            "o",
            color=style.BLUE if place else style.GREY,
            alpha=0.5,
        )
        axes.vlines(folds.mean(), place - 0.33, place + 0.33, color=style.BLACK)
    axes.axvline(next(iter(scores.values())).mean(), **GUIDE)
    axes.set_yticks(range(len(scores)), list(scores))
    axes.set(ylim=(len(scores) - 0.5, -0.5), xlabel=title)
    return figure


def _curves(held_out: HeldOut) -> dict[int, dict[str, Any]]:
    """The classes that get a curve, and how it looks. Of two classes, that is only the second."""
    codes = [1] if len(held_out.samples.classes) == 2 else list(held_out.classes)
    if len(codes) > MOST_TOLD_APART:
        return {code: {"color": style.BLUE, "alpha": 0.3} for code in codes}
    # A label that starts with an underscore would be left out of the legend.
    return {
        code: line(n) | {"label": f" {short(held_out.samples.classes[code])}"} for n, code in enumerate(codes)
    }


def _class_canvas(held_out: HeldOut) -> tuple[Figure, Axes]:
    count = len(_curves(held_out))
    legend = 0.18 * (count + 1) / 2 if 1 < count <= MOST_TOLD_APART else 0
    figure, axes = style.canvas(width=SQUARE["width"], height=SQUARE["height"] + legend)
    axes.set(xlim=UNIT, ylim=UNIT, box_aspect=1)
    return figure, axes


def _with_legend(figure: Figure, held_out: HeldOut) -> Figure:
    if 1 < len(_curves(held_out)) <= MOST_TOLD_APART:
        figure.legend(loc="outside lower center", ncols=2)
    return figure


def _points(axes: Axes, x: Floats, y: Floats) -> None:
    is_many = len(x) > MOST_VECTOR_POINTS
    axes.plot(x, y, "o", markersize=1.5 if is_many else 3, alpha=0.5, markeredgewidth=0, rasterized=is_many)
