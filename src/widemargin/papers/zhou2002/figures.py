"""Figures 1 and 2, error against noise, and time against size."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MultipleLocator

from widemargin.papers.zhou2002 import CHANNELS, OTHER_POWER
from widemargin.papers.zhou2002.pairs import TABLE_OF_JOB, path_powers, published_pairs, published_rows
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.style import BLACK, BLUE, GREY, VERMILION, canvas, series

PAPERS_DETECTORS = "linear LP", "linear QP", "RBF LP", "RBF QP"
LEARNED = *PAPERS_DETECTORS, "linear LP, default nu"
CLASSICAL = {
    "matched filter": {"color": GREY, "linestyle": "dashdot"},
    "decorrelator": {"color": GREY, "linestyle": "solid"},
    "MMSE": {"color": BLACK, "linestyle": "dashed"},
    "single-user bound": {"color": BLACK, "linestyle": "dotted"},
}
PUBLISHED = {"linestyle": "none", "markerfacecolor": "none", "markersize": 7}


def figure1(results: Results) -> Figure:
    figure, axes = canvas(width=4.2, height=4.6)
    _plane(axes, results.one(method="LP"), size=16)
    axes.locator_params(nbins=5)
    _plane_legend(figure, axes, ncols=2)
    return figure


def figure2(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=3.9, sharey=True)
    for axes, letter, method in zip(panels, "ab", ("LP", "QP"), strict=True):
        _plane(axes, results.one(method=method), size=6)
        axes.set_title(f"({letter}) {method}")
        axes.label_outer()
    _plane_legend(figure, panels[0], ncols=4)
    return figure


def digits_by_size(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=3.1)
    printed_sizes = published_rows(results, "Table 3")
    columns = {"error": "mean_error", "R²/m²": f"mean_capacity_{results.settings.radius.digits}"}
    for axes, (quantity, column) in zip(panels, columns.items(), strict=True):
        for index, method in enumerate(("LP", "QP")):
            fits, theirs = list(results.where(method=method).require()), published_pairs(results, quantity)
            ours = [fit["size"] / 2 for fit in fits], [fit[column] for fit in fits]
            axes.plot(*ours, label=f"{method}, ours", **series(index))
            label = f"{method}, published"
            axes.plot(printed_sizes, theirs["Table 3"][index], label=label, **series(index), **PUBLISHED)
        axes.set(xlabel="Training images of each digit", ylim=(0, None))
        axes.set_ylabel("Test error (%)" if quantity == "error" else quantity)
        axes.grid()
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def detectors(results: Results) -> Figure:
    figure, grid = canvas(2, 4, height=4.8, sharex=True, sharey=True)
    one_error = 100 / results.settings.cdma.test_size
    asynchronous = results.of(("cdma-asynchronous", OTHER_POWER))
    main, other = sorted(path_powers(asynchronous), key=lambda each: not each[0].main)
    for panels, channel, own in zip(grid, CHANNELS, (results.of("cdma-synchronous"), main[1]), strict=True):
        table = TABLE_OF_JOB[f"cdma-{channel}"]
        for axes, name in zip(panels, PAPERS_DETECTORS, strict=True):
            levels, errors = _errors_by_level(own, name)
            axes.plot(levels, errors[0], label="ours: mean and central 95% of draws", **series(0))
            axes.fill_between(levels, *errors[1:], color=BLUE, alpha=0.18, linewidth=0)
            _plot_published(axes, results, table, name, 1, label="published", **series(1))
            if channel == "asynchronous":
                levels, errors = _errors_by_level(other[1], name)
                axes.plot(levels, errors[0], "--", color=GREY, label=f"ours, {other[0].name}")
            axes.set_yscale("symlog", linthresh=one_error, linscale=0.5)
            axes.set(title=name, ylim=(-one_error / 3, 60), xlabel="Noise (dB)", ylabel=f"{table}: error (%)")
            axes.yaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_major_locator(MultipleLocator(4))
            axes.label_outer()
            axes.grid()
    figure.legend(*grid[1, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def bit_error_rate(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=4.2, sharey=True)
    floor = 1 / (results.settings.draws * results.settings.cdma.test_size)  # one error in all the draws
    looks = {name: series(index) for index, name in enumerate(LEARNED)} | CLASSICAL
    for axes, channel in zip(panels, CHANNELS, strict=True):
        for name, look in looks.items():
            fits = sorted(results.of(f"curves-{channel}").where(method=name), key=lambda fit: fit["noise_db"])
            levels = [fit["noise_db"] for fit in fits]
            rates = [fit.metrics.get("mean_error", 0) / 100 or np.nan for fit in fits]
            axes.plot(levels, rates, label=name, linewidth=1.1, **look)
            if name in PAPERS_DETECTORS:
                _plot_published(axes, results, TABLE_OF_JOB[f"cdma-{channel}"], name, 0.01, **look)
            for fit, level, rate in zip(fits, levels, rates, strict=True):
                if fit["zero_solutions"]:
                    offset = {"xytext": (0, 14 if name == "linear LP" else 24), "textcoords": "offset points"}
                    axes.annotate(
                        fit["zero_solutions"], (level, rate), color=look["color"], ha="center", **offset
                    )
        axes.set_yscale("log", nonpositive="mask")
        axes.set(ylim=(floor, 1), xlabel="Relative noise power (dB)", title=channel.capitalize())
        axes.grid()
    panels[0].set_ylabel("Mean bit error rate")
    note = (
        "Hollow marks are the paper's values. A rate of zero is not drawn.\n"
        "A number counts the draws left out for a zero solution."
    )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, title=note)
    return figure


def time_by_size(results: Results) -> Figure:
    figure, (paper, general, best) = canvas(1, 3, height=3.5)
    printed_sizes = 2 * np.array(published_rows(results, "Table 3"))
    for index, times in enumerate(published_pairs(results, "training time")["Table 3"]):
        paper.loglog(printed_sizes, times, label=("LP", "QP")[index], **series(index))
    for axes, solver, method, column, label, look in (
        (general, "pyomo", "LP", "solve", "LP, simplex", series(0)),
        (general, "pyomo", "QP", "solve", "QP, interior point", series(1)),
        (general, "pyomo", "QP", "active_set", "QP, active set", series(2)),
        (best, "auto", "LP", "seconds", "LP, row generation", series(0)),
        (best, "auto", "QP", "seconds", "QP, SMO", series(1)),
    ):
        fits = sorted(results.where(method=method, solver=solver), key=lambda fit: fit["size"])
        axes.loglog([fit["size"] for fit in fits], [fit[column][0] for fit in fits], label=label, **look)
    titles = {paper: "Published: Matlab 5.3", general: "Ours: HiGHS", best: "Ours: the fast solvers"}
    for axes, title in titles.items():
        axes.set(xlabel="Training images", title=title)
        axes.xaxis.set_major_locator(LogLocator(subs=(1,) if axes is best else (1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        axes.grid()
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.22))
    paper.set_ylabel("Seconds")
    return figure


def _plot_published(
    axes: Axes, results: Results, table: str, detector: str, scale: float, **look: Any
) -> None:
    levels = published_rows(results, table)
    errors = [scale * results.published(table, f"{level:g} dB", f"{detector} error") for level in levels]
    axes.plot(levels, errors, **look, **PUBLISHED)


def _errors_by_level(results: Results, detector: str) -> tuple[list[float], np.ndarray]:
    """The levels at which a detector gave a classifier; its mean error there, and the central 95%."""
    fits = [fit for fit in results.where(method=detector) if not fit["zero"].all()]
    fits.sort(key=lambda fit: fit["noise_db"])
    errors = [(fit["mean_error"], *np.nanquantile(fit["error"], [0.025, 0.975])) for fit in fits]
    return [fit["noise_db"] for fit in fits], np.reshape(errors, (-1, 3)).T


def _plane_legend(figure: Figure, axes: Axes, ncols: int) -> None:
    lines = {"solid": "boundary, f = 0", "dotted": "edges of the margin"}
    handles = [Line2D([], [], color=BLACK, linestyle=style, label=label) for style, label in lines.items()]
    figure.legend(
        handles=[*axes.get_legend_handles_labels()[0], *handles], loc="outside lower center", ncols=ncols
    )


def _plane(axes: Axes, fit: Record, size: float) -> None:
    lines = {"linestyles": ["dotted", "solid", "dotted"], "linewidths": [0.7, 1.1, 0.7]}
    axes.contour(fit["across"], fit["up"], fit["f"], [-1, 0, 1], colors=BLACK, **lines)
    for side, colour, marker in ((1, BLUE, "o"), (-1, VERMILION, "^")):
        look = {"color": colour, "marker": marker, "label": f"class {side:+d}"}
        axes.scatter(*fit["X"][fit["y"] == side].T, s=size, zorder=3, **look)
    axes.set(aspect="equal", xlabel="$x_1$", ylabel="$x_2$")
