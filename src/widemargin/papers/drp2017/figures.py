"""Figures 2 to 4, the distance from w*, and the bounds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from widemargin.arrays import Floats
from widemargin.papers.drp2017 import theory
from widemargin.papers.drp2017.readings import by_intercept, smo_fits, training_seconds
from widemargin.reporting.results import Results
from widemargin.reporting.style import canvas, series

STYLES = {"rp": series(1), "drp": series(0), "full": series(6)}
MEASURES = {
    "accuracy": "Test accuracy (%)",
    "mean_squared_error": "Mean squared error",
    "squared_correlation": "Squared correlation",
}
BEYOND = {"distance": r"$|w - w^*|\,/\,|w^*|$", "auc": "Area under the ROC curve"}


def figure2(results: Results) -> Figure:
    figure, grid = canvas(2, 3, height=4.8, sharey="col")
    for panels, (reading, own) in zip(grid, by_intercept(results), strict=True):
        for axes, (measure, label) in zip(panels, MEASURES.items(), strict=True):
            _against_dimension(axes, own, measure, label)
        panels[1].set_title(reading.name.capitalize() + ", as LIBLINEAR's defaults" * reading.main)
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, title=_repeats(results)
    )
    return figure


figure3 = figure2


def distance(results: Results) -> Figure:
    jobs = [job for job in results.jobs if job.records]
    figure, grid = canvas(len(jobs), 2, height=0.7 + 2.2 * len(jobs), squeeze=False)
    for panels, job in zip(grid, jobs, strict=True):
        for axes, (measure, label) in zip(panels, BEYOND.items(), strict=True):
            main, other = (own for _, own in by_intercept(results.of(job.job)))
            _against_dimension(axes, main, measure, label)
            fits = list(other.where(method="drp"))
            means = [fit[f"mean_{measure}"] for fit in fits]
            axes.plot([fit["k"] for fit in fits], means, "--", label="drp with an intercept", **series(2))
            axes.set_title(str(job.data))
        panels[0].set_yscale("log")
        panels[0].yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        panels[0].yaxis.set_minor_formatter("")
        panels[0].yaxis.set_major_formatter("{x:g}")
    figure.legend(
        *grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4, title=_repeats(results)
    )
    return figure


def figure4(results: Results) -> Figure:
    fits = smo_fits(results)
    figure, (time, memory, error) = canvas(1, 3, height=2.9)
    for fit in fits:
        colour = STYLES[fit.method.removesuffix("-SMO")]["color"]
        for axes, values in {
            time: training_seconds(fit, "solver"),
            memory: fit["megabytes"],
            error: fit["error"],
        }.items():
            axes.bar(fit.method, values.mean(), color=colour, alpha=0.55)
            axes.plot([fit.method] * len(values), values, "k.", markersize=3)
            top = fit.method, values.max()
            axes.annotate(f"{values.mean():.3g}", top, (0, 3), textcoords="offset points", ha="center")
        projecting = time.bar(
            fit.method, fit["mean_projection_seconds"], fill=False, hatch="////", linewidth=0
        )
    for axes, label in {
        time: "Training time (s)",
        memory: "Memory, with the data (MB)",
        error: "Test error (%)",
    }.items():
        axes.set_ylabel(label)
        axes.margins(y=0.12)
        axes.tick_params("x", labelsize=8)
    title = f"Projected dimension {fits[1]['k']:,}. Bars are means, and dots are repeats."
    figure.legend([projecting], ["time spent projecting"], loc="outside lower center", title=title)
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
        margin.set(ylim=(0, None), ylabel="Squared margin / full SVM's")
        ball.set(ylim=(0.7, 1.7), ylabel="Squared radius / full data's")
        epsilon = np.concatenate([fit["epsilon"] for fit in fits])
        verdict = ", so the bounds that use it say nothing" * bool(epsilon.min() >= 1)
        margin.set_title(
            rf"{rank.title()} rank: $\epsilon$ from {epsilon.min():.2f} to {epsilon.max():.2f}{verdict}"
        )
        margin.set_xlabel("Projected dimension")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def _against_dimension(axes: Axes, results: Results, measure: str, label: str) -> None:
    full, dimensions = results.one(method="full"), [fit["k"] for fit in results.where(method="drp")]
    axes.axhline(full[measure].mean(), color=STYLES["full"]["color"], linewidth=1, label="full")
    for method in ("rp", "drp"):
        values = [fit[measure] for fit in results.where(method=method)]
        _band(axes, dimensions, values, label=method, **STYLES[method])
    axes.set(ylabel=label, xlabel="Projected dimension")


def _repeats(results: Results) -> str:
    count = results.settings.protocol.repeats
    return f"Mean and range of {count} repeats" if count > 1 else "One repeat"


def _band(axes: Axes, dimensions: Sequence[int], values: Sequence[Floats], **style: Any) -> None:
    """The mean at each dimension, in a band from the least to the greatest."""
    axes.plot(dimensions, np.mean(values, axis=1), **style)
    low, high = np.min(values, axis=1), np.max(values, axis=1)
    axes.fill_between(dimensions, low, high, color=style["color"], alpha=0.15, linewidth=0)
    axes.set_xscale("log")
    axes.set_xticks(dimensions, map(str, dimensions), fontsize=8)
    axes.set_xticks([], minor=True)
