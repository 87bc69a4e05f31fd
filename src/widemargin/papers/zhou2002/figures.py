"""Figures 1 and 2, error against noise, and time against size."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from widemargin.papers.zhou2002 import CHANNELS
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.style import BLACK, BLUE, GREY, VERMILION, canvas, series

LEARNED = "linear LP", "linear QP", "RBF LP", "RBF QP", "linear LP, default nu"
CLASSICAL = {
    "matched filter": {"color": GREY, "linestyle": "dashdot"},
    "decorrelator": {"color": GREY, "linestyle": "solid"},
    "MMSE": {"color": BLACK, "linestyle": "dashed"},
    "single-user bound": {"color": BLACK, "linestyle": "dotted"},
}


def figure1(results: Results) -> Figure:
    figure, axes = canvas(width=4, height=4)
    _plane(axes, results.one(method="LP"), size=16)
    axes.locator_params(nbins=5)
    axes.legend(loc="upper right")
    return figure


def figure2(results: Results) -> Figure:
    figure, panels = canvas(1, 2, height=3.7, sharey=True)
    for axes, letter, method in zip(panels, "ab", ("LP", "QP"), strict=True):
        _plane(axes, results.one(method=method), size=6)
        axes.set_title(f"({letter}) {method}")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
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
            for fit, level, rate in zip(fits, levels, rates, strict=True):
                if fit["zero_solutions"]:
                    offset = {"xytext": (0, 14 if name == "linear LP" else 24), "textcoords": "offset points"}
                    axes.annotate(
                        fit["zero_solutions"], (level, rate), color=look["color"], ha="center", **offset
                    )
        axes.set(
            yscale="log", ylim=(floor, 1), xlabel="Relative noise power (dB)", title=channel.capitalize()
        )
        axes.grid()
    panels[0].set_ylabel("Mean bit error rate")
    note = "A number counts the draws left out for a zero solution. A rate of zero is not drawn."
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, title=note)
    return figure


def time_by_size(results: Results) -> Figure:
    figure, (general, best) = canvas(1, 2, height=3.3, sharey=True)
    for index, (method, algorithm) in enumerate({"LP": "row generation", "QP": "SMO"}.items()):
        for axes, solver, stage, name, style in (
            (general, "pyomo", "solve", "solving", "solid"),
            (general, "pyomo", "build", "building", "dotted"),
            (best, "auto", "seconds", algorithm, "solid"),
        ):
            fits = sorted(results.where(method=method, solver=solver), key=lambda fit: fit["size"])
            sizes, times = [fit["size"] for fit in fits], [fit[f"mean_{stage}"] for fit in fits]
            axes.loglog(sizes, times, label=f"{method}, {name}", linestyle=style, **series(index))
    for axes, title in ((general, "Pyomo and HiGHS"), (best, "The fast solvers")):
        axes.set(xlabel="Training images", title=title)
        axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.xaxis.set_minor_formatter("")
        axes.grid()
        axes.legend()
    general.set_ylabel("Seconds")
    return figure


def _plane(axes: Axes, fit: Record, size: float) -> None:
    lines = {"linestyles": ["dotted", "solid", "dotted"], "linewidths": [0.7, 1.1, 0.7]}
    axes.contour(fit["across"], fit["up"], fit["f"], [-1, 0, 1], colors=BLACK, **lines)
    for side, colour, marker in ((1, BLUE, "o"), (-1, VERMILION, "^")):
        look = {"color": colour, "marker": marker, "label": f"class {side:+d}"}
        axes.scatter(*fit["X"][fit["y"] == side].T, s=size, zorder=3, **look)
    axes.set_aspect("equal")
