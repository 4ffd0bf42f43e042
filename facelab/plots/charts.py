"""Curves, bars and histograms. Further keywords, such as `title` or `yscale`, go to `Axes.set`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, StrMethodFormatter
from numpy.typing import ArrayLike

from facelab.plots.canvas import DASHES, figure_and_axes


def curves(
    x: ArrayLike | None,
    series: Mapping[str, ArrayLike],
    xlabel: str,
    ylabel: str,
    *,
    marker: str | None = None,
    ax: Axes | None = None,
    **settings: Any,
) -> Figure:
    """One named line for each series. If `x` is None, each is drawn against 0, 1, 2, …"""
    figure, ax = figure_and_axes(ax)
    for (name, y), dashes in zip(series.items(), cycle(DASHES)):
        across = np.arange(np.shape(y)[0]) if x is None else x
        ax.plot(across, y, linestyle=dashes, marker=marker, label=name)
    finish(ax, xlabel, ylabel, legend=len(series) > 1, **settings)
    return figure


def convergence(
    histories: Mapping[str, ArrayLike],
    ylabel: str = "Objective",
    *,
    ax: Axes | None = None,
    **settings: Any,
) -> Figure:
    """Objectives by iteration, on a log scale, without the start, which dwarfs the rest."""
    shown = {}
    for name, history in histories.items():
        shown[name] = np.array(history, dtype=float)
        shown[name][0] = np.nan
    settings.setdefault("yscale", "log")
    return curves(None, shown, "Iteration", ylabel, ax=ax, **settings)


def bars(
    names: Sequence[object],
    values: ArrayLike,
    xlabel: str,
    ylabel: str,
    *,
    ax: Axes | None = None,
    **settings: Any,
) -> Figure:
    """One bar for each name."""
    figure, ax = figure_and_axes(ax)
    places = np.asarray(names)
    # Whole numbers are places on a number line. Any other name gets a place of its own.
    ax.bar(places if places.dtype.kind in "iu" else [str(name) for name in names], values)
    finish(ax, xlabel, ylabel, **settings)
    return figure


def histograms(
    samples: Mapping[str, ArrayLike],
    xlabel: str,
    bins: int | Sequence[float] = 50,
    *,
    ax: Axes | None = None,
    **settings: Any,
) -> Figure:
    """The density of each named sample, in outline, over common bins."""
    figure, ax = figure_and_axes(ax)
    flat = [np.ravel(sample) for sample in samples.values()]
    edges = np.histogram_bin_edges(np.concatenate(flat), bins)
    for name, sample, dashes in zip(samples, flat, cycle(DASHES)):
        counts, _ = np.histogram(sample, edges)
        density = counts / (len(sample) * np.diff(edges))
        ax.stairs(density, edges, label=name, linestyle=dashes, linewidth=1.5)
    finish(ax, xlabel, "Density", legend=len(samples) > 1, **settings)
    return figure


def finish(ax: Axes, xlabel: str, ylabel: str, legend: bool = False, **settings: Any) -> None:
    """Label axes in the course's style."""
    ax.set(xlabel=xlabel, ylabel=ylabel, **settings)
    ax.title.set_fontsize(11)
    ax.set_axisbelow(True)
    ax.grid(color="0.92")
    low, high = ax.get_ylim()
    if ax.get_yscale() == "log" and 1 <= low < high < 100 * low:
        ax.yaxis.set_major_formatter(StrMethodFormatter("{x:,.6g}"))
        ax.yaxis.set_minor_formatter(_PlainMinorTicks(minor_thresholds=(2, 0.5)))
    if ax.get_xscale() == "log":
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,g}"))
    if legend:
        ax.legend(fontsize=9, framealpha=0.85, edgecolor="none")


class _PlainMinorTicks(LogFormatter):
    """Over a decade or two, 30,000 is easier to read than 3 × 10⁴."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:,.6g}" if super().__call__(x, pos) else ""
