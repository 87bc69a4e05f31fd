"""Figures beyond the paper, which has none."""

from collections.abc import Callable

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from widemargin.arrays import Floats
from widemargin.reporting.records import Record
from widemargin.reporting.results import Results
from widemargin.reporting.style import COLOURS, VERMILION, canvas

TOP_GENES = 15
SOLVERS = {"CG": "the paper's CG", "default solver": "default solver"}


def error_map(results: Results) -> Figure:
    def percent(fit: Record) -> Floats:
        return 100 * fit["grid_errors"] / fit["test_size"]

    return _maps(results, percent, Normalize(0, 50), "test error (%)", extend="max")


def features_map(results: Results) -> Figure:
    most = max(fit["features"] for fit in results.where(method="CG"))
    return _maps(results, lambda fit: fit["grid_kept"], LogNorm(1, most), "features kept (blank: none)")


def _maps(
    results: Results, values: Callable[[Record], Floats], norm: Normalize, label: str, extend: str = "neither"
) -> Figure:
    names, grid = [fit["set"] for fit in results.where(method="CG")], results.settings.grid
    figure, panels = canvas(
        len(names), 2, height=0.6 + 2.3 * len(names), squeeze=False, sharex=True, sharey=True
    )
    by_q, by_c = np.argsort(grid.qs), np.argsort(grid.log2_cs)
    for row, name in zip(panels, names, strict=True):
        for axes, (method, title) in zip(row, SOLVERS.items(), strict=True):
            fit = results.one(method=method, set=name)
            surface = values(fit).reshape(len(by_q), len(by_c))[np.ix_(by_q, by_c)]
            image = axes.pcolormesh(
                sorted(grid.log2_cs), sorted(grid.qs), surface, norm=norm, shading="nearest"
            )
            marks = axes.plot(
                np.log2(fit["c"]), fit["q"], "*", color=VERMILION, markersize=9, markeredgecolor="w"
            )
            axes.set(title=f"{name}: {title}", xlabel="log$_2$ c", ylabel="q")
            axes.locator_params(axis="x", integer=True)
            axes.label_outer()
    figure.colorbar(image, ax=panels, label=label, extend=extend, aspect=15 * len(names))
    figure.legend(marks, ["least test error, with the fewest features"], loc="outside lower center")
    return figure


def top_genes(results: Results) -> Figure:
    selections, settings = results.where(method="selection"), results.settings.nested
    names = list(dict.fromkeys(fit["set"] for fit in selections))
    figure, panels = canvas(1, len(names), height=4.2, squeeze=False)
    for axes, name in zip(panels[0], names, strict=True):
        fits = list(selections.where(set=name))
        top = np.argsort(-sum(fit["frequencies"] for fit in fits), kind="stable")[:TOP_GENES]
        places, height = np.arange(len(top)), 0.8 / len(fits)
        for index, fit in enumerate(fits):
            offset = (index - (len(fits) - 1) / 2) * height
            label = f"q = {fit['q']:g} (agreement {fit['agreement']:.2f})"
            axes.barh(
                places + offset, 100 * fit["frequencies"][top], height, color=COLOURS[index], label=label
            )
        axes.set_yticks(places, fits[0]["genes"][top], size=7, parse_math=False)
        axes.set(title=name, xlim=(0, 100), xlabel=f"% of {settings.resamples} resamples")
        axes.invert_yaxis()
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.14))
    figure.suptitle(
        f"About {settings.genes} features selected from three quarters of the samples", size="medium"
    )
    return figure
