"""Figures beyond the paper, which has none."""

from collections.abc import Callable

import numpy as np
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure

from widemargin.arrays import Floats
from widemargin.papers.liu2014.comparisons import PAPERS_WAY, WAYS, baselines, excess_over_baseline, sets
from widemargin.papers.liu2014.tables import VARIANTS, over_grid
from widemargin.reporting.intervals import Interval
from widemargin.reporting.results import Results
from widemargin.reporting.style import BLACK, COLOURS, VERMILION, canvas, series

TOP_GENES = 15
SOLVERS = VARIANTS | {"fast": "fast solver"}


def lead(results: Results) -> Figure:
    names = sets(results)
    own = [name for name in names if not baselines(results, name)[0].data.stand_in]
    labels = [name + " (stand-in)" * (name not in own) + _sample_note(results, name) for name in names]
    labels += ["Mean, without stand-ins"] * bool(own)
    figure, axes = canvas(height=1.3 + 0.36 * len(labels))
    for index, way in enumerate(WAYS):
        by_set = excess_over_baseline(results, way)
        found = list(by_set.values()) + ([Interval.of_average([by_set[name] for name in own])] if own else [])
        means, reaches = [each.mean for each in found], [each.reach for each in found]
        places = np.arange(len(found)) + 0.24 * (index - 1)
        label = f"(c, q) {way.reading.name}".replace("(c, q) restarted,", "restarted, (c, q)")
        axes.errorbar(means, places, xerr=reaches, linestyle="none", label=label, **series(index))
    axes.axvline(0, color=BLACK, linewidth=0.8)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_xlabel("Lq's error less L2's, in points, with its 95% interval. Left of zero, Lq is the better.")
    axes.invert_yaxis()
    axes.grid(axis="x")
    figure.legend(loc="outside lower center", ncols=3)
    return figure


def error_map(results: Results) -> Figure:
    def percent(name: str, method: str) -> Floats:
        errors = over_grid(results, name, method)["errors"]
        return 100 * errors.mean(axis=0) / baselines(results, name)[0]["test_size"]

    return _maps(results, percent, Normalize(0, 50), "Test error (%)", extend="max")


def features_map(results: Results) -> Figure:
    def kept(name: str, method: str) -> Floats:
        return np.median(over_grid(results, name, method)["kept"], axis=0)

    most = max(fit["features"] for fit in results.where(method="carried"))
    return _maps(results, kept, LogNorm(1, most), "Features kept (blank: none)")


def _sample_note(results: Results, name: str) -> str:
    size = PAPERS_WAY.picks(results, name)[0].grid.metrics.get("choosing_rows")
    return f",\nfolds on {size:,} rows" if size else ""


def _maps(
    results: Results,
    values: Callable[[str, str], Floats],
    norm: Normalize,
    label: str,
    extend: str = "neither",
) -> Figure:
    names, grid = sets(results), results.settings.grid
    figure, panels = canvas(
        len(names), len(SOLVERS), height=0.8 + 2 * len(names), squeeze=False, sharex=True, sharey=True
    )
    order = np.ix_(np.argsort(grid.log2_cs), np.argsort(grid.qs))
    for row, name in zip(panels, names, strict=True):
        for axes, (method, title) in zip(row, SOLVERS.items(), strict=True):
            surface = values(name, method)[order].T
            image = axes.pcolormesh(
                sorted(grid.log2_cs), sorted(grid.qs), surface, norm=norm, shading="nearest"
            )
            axes.set(title=f"{name}:\n{title}", xlabel="log$_2$ c", ylabel="q")
            axes.locator_params(axis="x", integer=True)
            axes.label_outer()
        c, q = np.transpose([(pick["c"], pick["q"]) for pick in PAPERS_WAY.picks(results, name)])
        marks = row[0].plot(
            np.log2(c), q, "*", color=VERMILION, markersize=9, markeredgecolor="w", clip_on=False
        )
    figure.colorbar(image, ax=panels, label=label, extend=extend, aspect=15 * len(names))
    figure.legend(marks, ["each split's choice by cross-validation"], loc="outside lower center")
    return figure


def top_genes(results: Results) -> Figure:
    selections, settings = results.where(method="selection"), results.settings.stability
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
