"""Figures of a selection: its weights, its values, its size, and what shuffled labels reach."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy import sparse

from widemargin.evidence.drawing import SQUARE, short
from widemargin.modelling.folds import stratified_sample
from widemargin.reporting import style
from widemargin.training.chance import Chance
from widemargin.training.selection import SIZES, Selection

MOST_WEIGHTS, MOST_MAPPED, MOST_SAMPLES = 30, 60, 1_000
DIVERGING = "RdBu_r"
MAP_RANGE = 2.5  # standard deviations


def weights(chosen: pd.DataFrame, classes: list[str]) -> Figure:
    """The first features' weights, beside their frequencies."""
    top = chosen.head(MOST_WEIGHTS)
    values, places = top.filter(regex="^weight").to_numpy(), np.arange(len(top))
    figure, (left, right) = style.canvas(
        1, 2, height=1.2 + 0.6 * (len(classes) > 2) + 0.2 * len(top), sharey=True
    )
    if len(classes) == 2:
        left.barh(places, values[:, 0], color=np.where(values[:, 0] > 0, style.VERMILION, style.BLUE))
        left.axvline(0, color=style.GREY, linewidth=0.8)
        left.set_xlabel(f"Weight (above 0 for {short(classes[1])})")
    elif len(top):
        most = np.abs(values).max()
        image = left.imshow(values, DIVERGING, vmin=-most, vmax=most, aspect="auto", interpolation="none")
        left.set_xticks(
            range(len(classes)), list(map(short, classes)), rotation=45, ha="right", rotation_mode="anchor"
        )
        figure.colorbar(image, label="Weight for the class")
    left.set_yticks(places, list(map(short, top["feature"])))
    left.set_ylim(max(len(top), 1) - 0.5, -0.5)
    right.barh(places, top["frequency"], color=style.GREY)
    right.set(xlim=(0, 1), xlabel="Share of resamples that select it")
    shown = f"The first {len(top)} of " if len(top) < len(chosen) else ""
    figure.suptitle(f"{shown}{len(chosen):,} selected features")
    return figure


def heat_map(selection: Selection) -> Figure:
    """The selected features in each sample. Features are sorted by the class in which they are highest."""
    samples, top = selection.samples, selection.table.query("selected").head(MOST_MAPPED)
    rows = stratified_sample(samples.y, MOST_SAMPLES, seed=0)
    rows = rows[np.argsort(samples.y[rows], kind="stable")]
    values, y = samples.X[rows][:, top.index], samples.y[rows]
    frame = pd.DataFrame(values.toarray() if sparse.issparse(values) else values, dtype=float)
    frame = (frame - frame.mean()) / frame.std()
    order = np.argsort(frame.groupby(y).mean().fillna(0).to_numpy().argmax(axis=0), kind="stable")

    figure, axes = style.canvas(height=1.3 + 0.17 * len(top))
    colours = {"cmap": DIVERGING, "vmin": -MAP_RANGE, "vmax": MAP_RANGE}
    image = axes.imshow(frame.to_numpy().T[order], aspect="auto", interpolation="nearest", **colours)
    sizes = np.bincount(y)
    edges = np.cumsum(sizes) - 0.5
    axes.vlines(edges[:-1], -0.5, len(top) - 0.5, color=style.BLACK, linewidth=1)
    slant = {"rotation": 90} if len(sizes) > 3 else {}
    axes.set_xticks(edges - sizes / 2, list(map(short, samples.classes)), **slant)
    axes.set_yticks(range(len(top)), [short(name) for name in top["feature"].iloc[order]], size=8)
    axes.set(facecolor=style.GREY)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    figure.colorbar(image, label="Standard deviations", extend="both", aspect=max(len(top), 8))
    return figure


def sizes(scores: pd.DataFrame, chosen: int, guessing: float) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    axes.fill_between(scores.index, scores.min(axis=1), scores.max(axis=1), alpha=0.15, linewidth=0)
    axes.plot(scores.index, scores.mean(axis=1), "o-")
    axes.axhline(guessing, color=style.GREY, linewidth=0.8, linestyle="--")
    if chosen:
        axes.axvline(chosen, color=style.VERMILION, linewidth=1)
    axes.set(xscale="log", ylim=(0, 1.02), xlabel="Number of features", ylabel="Held-out balanced accuracy")
    ticks = [size for size in SIZES if size <= scores.index.max()]
    axes.set_xticks(ticks, list(map(str, ticks)))
    axes.minorticks_off()
    return figure


def permutations(chance: Chance) -> Figure:
    figure, axes = style.canvas(**SQUARE)
    axes.hist(chance.scores, np.linspace(0, 1, 41), color=style.GREY, label="Shuffled labels")
    axes.axvline(chance.observed, color=style.VERMILION, label="Real labels")
    axes.set(xlim=(0, 1.02), xlabel="Held-out balanced accuracy", ylabel="Shuffles")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=2)
    return figure


def frequencies(table: pd.DataFrame, chance: Chance) -> Figure:
    """The highest frequencies, rank by rank, beside those of the shuffles."""
    count = min(int(np.clip(2 * table["selected"].sum(), 10, 100)), chance.frequencies.shape[1])
    real = np.sort(np.append(table["frequency"], np.zeros(count)))[::-1][:count]
    ranks, shuffled = np.arange(count) + 1, chance.frequencies[:, :count]
    figure, axes = style.canvas(**SQUARE)
    axes.fill_between(
        ranks,
        shuffled.min(axis=0),
        shuffled.max(axis=0),
        color=style.GREY,
        alpha=0.4,
        linewidth=0,
        label="Shuffled labels",
    )
    axes.plot(ranks, real, "o-", color=style.VERMILION, markersize=3, label="Real labels")
    axes.set(ylim=(0, 1.02), xlabel="Rank of the feature", ylabel="Share of resamples that select it")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.legend(loc="outside upper center", ncols=2)
    return figure
