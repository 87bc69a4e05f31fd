"""Figures 2 and 5 to 9, Tables 2 and 3 as plots, and the choice of C."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from widemargin.papers.cortes1995.readings import HELD_OUT_C, nist, tuned_usps, usps
from widemargin.papers.cortes1995.tables import network_error, published_by_digit
from widemargin.reporting.marks import Reading
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.style import BLACK, BLUE, GREY, PAGE_WIDTH, VERMILION, canvas, series
from widemargin.reporting.values import Value, error_count

PICTURES_A_ROW = 15
PRINTED_DEGREES = range(1, 8)
PUBLISHED = {
    "color": BLACK,
    "marker": "x",
    "markersize": 6,
    "linestyle": "none",
    "label": "published",
    "zorder": 3,
}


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
    fit = tuned_usps(results).one()
    pairs = zip(fit["train_mistakes_labels"], fit["train_mistakes_machines"], strict=True)
    labels = [f"{label} ({machine})" for label, machine in pairs]
    title = "Each has its label, and in parentheses the machine that errs."
    return _galleries([(fit["train_mistakes"], labels, f"{len(labels)} in all. {title}")])


def figure8(results: Results) -> Figure:
    galleries = []
    for reading, fit in nist(results).items():
        labels = list(map(str, fit["digit1_mistakes_labels"]))
        title = f"{len(labels)} errors on {reading.name} images. Label 1 is a miss, any other a false alarm."
        galleries.append((fit["digit1_mistakes"], labels, title))
    return _galleries(galleries)


def figure9(results: Results) -> Figure:
    printed = [each for each in results.printed if each.table == "Figure 9"]
    printed.sort(key=lambda each: (each.kind == "result", -float(each.value)))
    figure, axes = canvas(width=6, height=2.6)
    for each in printed:
        name = (
            "published" if each.kind == "result" else each.row + "*" * each.source.startswith("not checked")
        )
        bar = axes.barh(name, float(each.value), color=BLACK if each.kind == "result" else GREY)
        axes.bar_label(bar, [each.value], padding=3)
    for reading, fit in nist(results).items():
        error = network_error(fit)
        reach = _reach(results, [error])
        bar = axes.barh(f"ours, {reading.name}", error.ours, xerr=reach, color=_look(reading)["color"])
        axes.bar_label(bar, fmt="%.2f", padding=3)
    axes.invert_yaxis()
    axes.set_xlabel("Test error (%)")
    figure.supxlabel("* not checked against the paper", x=0.01, ha="left", size=7)
    return figure


def by_degree(results: Results) -> Figure:
    figure, (errors, support) = canvas(1, 2)
    for shift, (reading, fits) in zip((-0.07, 0.07), usps(results).items(), strict=False):
        degrees, look = [fit["degree"] + shift for fit in fits], _look(reading)
        rates = [network_error(fit) for fit in fits]
        errors.errorbar(
            degrees, [rate.ours for rate in rates], _reach(results, rates), elinewidth=0.7, **look
        )
        support.plot(degrees, [fit["mean_support_vectors"] for fit in fits], **look)
    for axes, column, label in (
        (errors, "raw error", "Test error (%)"),
        (support, "support vectors", "Mean support vectors"),
    ):
        printed = [results.published("Table 2", f"degree {degree}", column) for degree in PRINTED_DEGREES]
        axes.plot(PRINTED_DEGREES, printed, **PUBLISHED)
        axes.set(xlabel="Degree", ylabel=label, ylim=(0, None))
        axes.locator_params("x", integer=True)
    figure.legend(*support.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def by_digit(results: Results) -> Figure:
    figure, (errors, support) = canvas(1, 2)
    for shift, (reading, fit) in zip((-0.2, 0.2), nist(results).items(), strict=False):
        digits, look = fit["digit"] + shift, _look(reading) | {"linestyle": "none"}
        counts = [error_count(count, fit["test_size"]) for count in fit["test_errors"]]
        errors.errorbar(digits, fit["test_errors"], _reach(results, counts), elinewidth=0.7, **look)
        support.plot(digits, fit["support_vectors"], **look)
    for axes, column in ((errors, "test errors"), (support, "support patterns")):
        axes.plot(published_by_digit(results, column), **PUBLISHED)
        axes.set(xlabel="The machine's digit", ylabel=column.capitalize(), xticks=range(10), ylim=(0, None))
    figure.legend(*support.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def choice_of_c(results: Results) -> Figure:
    curves = {
        "USPS": {f"degree {fit['degree']}": fit for fit in usps(results).get(HELD_OUT_C, ())},
        "NIST": {reading.name: fit for reading, fit in nist(results).items()},
    }
    curves = {title: fits for title, fits in curves.items() if fits}
    figure, (panels,) = canvas(1, len(curves), width=3.5 * len(curves), height=3.2, squeeze=False)
    for axes, (title, fits) in zip(panels, curves.items(), strict=True):
        for index, (label, fit) in enumerate(fits.items()):
            look = series(index)
            axes.plot(fit["Cs"], fit["held_out_errors"], label=label, **look)
            ring = {"s": 90, "facecolor": "none", "edgecolor": look["color"]}
            axes.scatter(fit["C"], fit["held_out_error_percent"], **ring)
        axes.set(
            xscale="log", xlabel="C (the chosen one is ringed)", ylabel="Held-out error (%)", title=title
        )
        axes.set_ylim(0, 1.2 * axes.get_ylim()[1])
        axes.legend(ncols=2)
    return figure


def _look(reading: Reading) -> dict[str, Any]:
    return series(0 if reading.main else 1) | {"label": f"ours, {reading.name}"}


def _reach(results: Results, errors: list[Value]) -> np.ndarray:
    """How far each error's interval reaches below and above it, as Matplotlib takes error bars."""
    return np.abs(
        np.array([results.rules.interval(each) for each in errors]).T - [each.ours for each in errors]
    )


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


def _galleries(galleries: list[tuple[np.ndarray, list[str], str]]) -> Figure:
    """Each gallery's images with their labels, under its title."""
    columns = min(PICTURES_A_ROW, max(4, *(len(images) for images, _, _ in galleries)))
    rows = [max(1, math.ceil(len(images) / columns)) for images, _, _ in galleries]
    height = 0.3 * len(rows) + 1.25 * min(PAGE_WIDTH / columns, 1) * sum(rows)
    figure, panels = canvas(len(rows), width=min(PAGE_WIDTH, columns), height=height, height_ratios=rows)
    for axes, count, (images, labels, title) in zip(np.ravel(panels), rows, galleries, strict=True):
        for index, (image, label) in enumerate(zip(images, labels, strict=False)):
            left, top = index % columns * 1.15, index // columns * -1.45
            axes.imshow(image, cmap="gray_r", vmin=0, vmax=1, extent=(left, left + 1, top - 1, top))
            axes.text(left + 0.5, top + 0.03, label, ha="center", va="bottom")
        axes.set(xlim=(0, 1.15 * columns), ylim=(0.4 - 1.45 * count, 0.35))
        axes.set_axis_off()
        axes.set_title(
            title + f" The first {len(images)} are shown." * (len(images) < len(labels)), loc="left"
        )
    return figure
