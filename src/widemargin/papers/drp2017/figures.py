"""Figures 2 to 4, and the bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from widemargin.arrays import Floats
from widemargin.papers.drp2017 import theory
from widemargin.reporting.results import Results
from widemargin.reporting.style import canvas, series

STYLES = {"rp": series(1), "drp": series(0), "full": series(6)}
MEASURES = {
    "accuracy": "Test accuracy (%)",
    "mean_squared_error": "Mean squared error",
    "squared_correlation": "Squared correlation",
}


def figure2(results: Results) -> Figure:
    jobs = [job for job in results.require().jobs if job.records]
    figure, grid = canvas(len(jobs), 3, height=0.4 + 2.1 * len(jobs), squeeze=False, sharey="col")
    for panels, job in zip(grid, jobs, strict=True):
        part = results.of(job.job)
        full, dimensions = part.one(method="full"), [fit["k"] for fit in part.where(method="drp")]
        for axes, (measure, label) in zip(panels, MEASURES.items(), strict=True):
            axes.axhline(full[measure].mean(), color=STYLES["full"]["color"], linewidth=1, label="full")
            for method in ("rp", "drp"):
                values = [fit[measure] for fit in part.where(method=method)]
                _band(axes, dimensions, values, label=method, **STYLES[method])
            axes.set(ylabel=label, xlabel="Projected dimension")
        if len(jobs) > 1:
            panels[1].set_title(
                "Centred (free intercept)" if full["centred"] else "As given, as in the paper"
            )
    title = f"Mean and range of {len(full.rows)} repeats" if len(full.rows) > 1 else "One repeat"
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title=title)
    return figure


figure3 = figure2


def figure4(results: Results) -> Figure:
    fits = [results.one(method=f"{method}-SMO") for method in ("full", "rp", "drp")]
    figure, panels = canvas(1, 3, height=2.6)
    labels = {
        "seconds": "Training time (s)",
        "megabytes": "Peak memory added (MB)",
        "error": "Test error (%)",
    }
    for axes, (measure, label) in zip(panels, labels.items(), strict=True):
        for fit in fits:
            values, colour = fit[measure], STYLES[fit.method.removesuffix("-SMO")]["color"]
            axes.bar(fit.method, values.mean(), color=colour, alpha=0.55)
            axes.plot([fit.method] * len(values), values, "k.", markersize=3)
            axes.annotate(
                f"{values.mean():.3g}",
                (fit.method, values.max()),
                (0, 3),
                textcoords="offset points",
                ha="center",
            )
        axes.set_ylabel(label)
        axes.margins(y=0.12)
        axes.tick_params("x", labelsize=8)
    for index, fit in enumerate(fits[1:]):
        label = "" if index else "of which projection"
        panels[0].bar(
            fit.method, fit["mean_projection_seconds"], fill=False, hatch="////", linewidth=0, label=label
        )
    title = f"Projected dimension {fits[1]['k']:,}. Bars are means, and dots are repeats."
    figure.legend(loc="outside lower center", title=title)
    return figure


def bounds(results: Results) -> Figure:
    figure, grid = canvas(2, 3, height=5.2, sharey="col")
    for (error, margin, ball), rank in zip(grid, ("low", "full"), strict=True):
        fits = list(results.where(rank=rank).require())
        dimensions = [fit["k"] for fit in fits]
        for axes, name, method, bound in (
            (error, "rp_error", "rp", None),
            (error, "drp_error", "drp", theory.most_drp_error),
            (margin, "rp_margin", "rp", theory.least_rp_margin),
            (margin, "drp_margin", "drp", theory.least_drp_margin),
            (ball, "projected_ball", "rp", theory.most_projected_ball),
            (ball, "recovered_ball", "drp", np.ones_like),
        ):
            _band(axes, dimensions, [fit[name] for fit in fits], label=method, **STYLES[method])
            if bound is None:  # (13) gives only an order
                limits = np.sqrt(fits[0]["features"] / np.array(dimensions))
            else:
                limits = np.array([bound(fit["epsilon"]).mean() for fit in fits])
            axes.plot(dimensions, limits, "--", color=STYLES[method]["color"], label=f"bound for {method}")
        error.set(yscale="log", ylabel=r"$|w - w^*|\,/\,|w^*|$")
        margin.set(ylim=(0, 1.4), ylabel="Squared margin / full SVM's")
        ball.set(ylim=(0.7, 1.7), ylabel="Squared radius / full data's")
        epsilon = np.concatenate([fit["epsilon"] for fit in fits])
        verdict = ", so the bounds that use it say nothing" * bool(epsilon.min() >= 1)
        margin.set_title(
            rf"{rank.title()} rank: $\epsilon$ from {epsilon.min():.2f} to {epsilon.max():.2f}{verdict}"
        )
        margin.set_xlabel("Projected dimension")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _band(axes: Axes, dimensions: Sequence[int], values: Sequence[Floats], **style: Any) -> None:
    """The mean at each dimension, in a band from the least to the greatest."""
    axes.plot(dimensions, np.mean(values, axis=1), **style)
    low, high = np.min(values, axis=1), np.max(values, axis=1)
    axes.fill_between(dimensions, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    axes.set_xticks(dimensions, map(str, dimensions), fontsize=8)
    axes.set_xticks([], minor=True)
