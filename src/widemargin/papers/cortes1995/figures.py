"""Figures 2 and 5 to 9, and the choice of C."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.style import BLUE, GREY, SKY, VERMILION, canvas, placeholder, series

PICTURES_A_ROW = 12


def figure2(results: Results) -> Figure:
    figure, axes = canvas(width=4.2, height=3.6)
    _plane(axes, results.one(points="line"), {"marker": "s", "color": "0.8", "label": "support vector"})
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def figure5(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=3.7)
    ring = {"facecolor": "none", "edgecolor": "black", "linewidth": 0.7, "label": "support pattern"}
    for axes, name in zip(panels, ("parabola", "ring"), strict=True):
        fit = results.one(points=name)
        _plane(axes, fit, ring)
        axes.scatter(*fit["X"][fit["wrong"]].T, s=120, marker="x", color=VERMILION, label="error")
        axes.set_title(f"{fit['support_vectors']} support patterns, {fit['errors']} errors")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def figure6(results: Results) -> Figure:
    sample = results.one()
    figure, (above, below) = canvas(2, height=1.5)
    for axes, name, title in (
        (above, "images", "As distributed"),
        (below, "prepared", "As the machines see them"),
    ):
        spaced = np.pad(
            sample[name], ((0, 0), (0, 0), (2, 2)), "constant", constant_values=sample[name].min()
        )
        axes.imshow(np.hstack(list(spaced)), cmap="gray_r")
        axes.set(xticks=[], yticks=[], frame_on=False)
        axes.set_title(title, loc="left")
    width = spaced.shape[2]
    below.set_xticks(width * (np.arange(len(sample["labels"])) + 0.5), sample["labels"])
    below.tick_params(length=0)
    return figure


def figure7(results: Results) -> Figure:
    return _gallery(results.one(), "train_mistakes", "Labels are the data set's.")


def figure8(results: Results) -> Figure:
    return _gallery(results.one(), "digit1_mistakes", "A 1 was missed; any other label is a false alarm.")


def figure9(results: Results) -> Figure:
    fit = results.one()
    printed = [each for each in results.printed if each.table == "Figure 9"]
    printed.sort(key=lambda each: (each.kind == "result", -float(each.value)))
    names = [each.row + "*" * each.source.startswith("not checked") for each in printed]
    errors = [float(each.value) for each in printed]
    colours = [SKY if each.kind == "result" else GREY for each in printed]
    figure, axes = canvas(width=6, height=2.4)
    bars = axes.barh([*names, "ours"], [*errors, fit["error_percent"]], color=[*colours, BLUE])
    axes.bar_label(bars, fmt="%.3g", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel("Test error (%)")
    figure.supxlabel("* not checked against the paper", x=0.01, ha="left", size=7)
    return figure


def choice_of_c(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=3.2)
    for axes, jobs, title in zip(panels, ("usps-*", "mnist"), ("USPS", "NIST"), strict=True):
        for fit in results.of(jobs):
            look = series(fit["degree"] - 1)
            axes.plot(fit["Cs"], fit["held_out_errors"], label=f"degree {fit['degree']}", **look)
            axes.scatter(
                fit["C"], fit["held_out_error_percent"], s=90, facecolor="none", edgecolor=look["color"]
            )
        axes.set(
            xscale="log", xlabel="C (the chosen one is ringed)", ylabel="Held-out error (%)", title=title
        )
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
        if axes.lines:
            axes.legend()
    return figure


def _plane(axes: Axes, fit: Record, support_look: dict) -> None:
    """The boundary solid, and the margin's edges dashed."""
    X, y = fit["X"], fit["y"]
    lines = {"linestyles": ["dashed", "solid", "dashed"], "linewidths": [0.7, 1.5, 0.7]}
    axes.contour(fit["axis"], fit["axis"], fit["f"], [-1, 0, 1], colors=BLUE, **lines)
    for side, colour in ((1, "black"), (-1, "white")):
        look = {"facecolor": colour, "edgecolor": "black", "linewidth": 0.7, "label": f"class {side:+d}"}
        axes.scatter(*X[y == side].T, s=18, zorder=3, **look)
    axes.scatter(*X[fit["support"]].T, s=80, **support_look)
    axes.set(aspect="equal", xticks=[], yticks=[])
    axes.spines[:].set_visible(True)


def _gallery(fit: Record, name: str, remark: str) -> Figure:
    images, labels = fit[name], fit[f"{name}_labels"]
    if not len(labels):
        return placeholder("There are none.")
    rows = math.ceil(len(images) / PICTURES_A_ROW)
    figure, axes = canvas(height=0.3 + 0.75 * rows)  # one axes: sixty would take seconds to lay out
    for index, (image, label) in enumerate(zip(images, labels, strict=False)):
        left, top = index % PICTURES_A_ROW * 1.15, index // PICTURES_A_ROW * -1.45
        axes.imshow(image, cmap="gray_r", vmin=0, vmax=1, extent=(left, left + 1, top - 1, top))
        axes.text(left + 0.5, top + 0.03, str(label), ha="center", va="bottom")
    axes.set(xlim=(0, 1.15 * PICTURES_A_ROW), ylim=(0.4 - 1.45 * rows, 0.35))
    axes.set_axis_off()
    count = (
        f"The first {len(images)} of {len(labels)}" if len(images) < len(labels) else f"{len(labels)} in all"
    )
    figure.suptitle(f"{count}. {remark}", x=0.01, ha="left", size="medium")
    return figure
