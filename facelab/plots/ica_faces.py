"""Pictures of the two ICA face codes. Bases are stacks of images; codes are images × components."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from facelab._checks import Array
from facelab.ica import cores
from facelab.plots.canvas import BLUE, VERMILION, panels
from facelab.plots.charts import finish
from facelab.plots.images import montage, screen


def core_maps(rows: Mapping[str, Array], face: Array) -> Figure:
    """Each named stack's cores, painted on a pale face and labelled with their areas."""
    columns = max(map(len, rows.values()))
    figure, axes = panels(len(rows), columns, height=1.35 * len(rows), squeeze=False)
    for row, (name, bases) in zip(axes, rows.items(), strict=True):
        for unused in row[len(bases) :]:
            unused.set_axis_off()
        for ax, mask in zip(row, cores(bases), strict=False):
            picture = np.repeat(0.35 + 0.65 * face[..., None] / face.max(), 3, axis=2)
            picture[mask] = 0, 0.3, 0.65
            screen(ax, np.clip(picture, 0, 1))
            ax.set_xlabel(f"{mask.mean():.0%}", fontsize=9)
        row[0].set_ylabel(name)
    return figure


def matrices(
    named: Mapping[str, Array], xlabel: str, ylabel: str, quantity: str, limit: float
) -> Figure:
    """Signed matrices side by side, on one scale from −limit to limit. Both axes count from 1."""
    figure, axes = panels(1, len(named), height=3.2, sharey=True, squeeze=False)
    for ax, (name, matrix) in zip(axes[0], named.items(), strict=True):
        extent = 0.5, matrix.shape[1] + 0.5, len(matrix) + 0.5, 0.5
        image = ax.imshow(matrix, "RdBu_r", aspect="auto", interpolation="nearest", extent=extent)
        image.set_clim(-limit, limit)
        ax.set_title(name, fontsize=11)
        ax.set_xlabel(xlabel)
    axes[0, 0].set_ylabel(ylabel)
    figure.colorbar(image, ax=axes, label=quantity)
    return figure


def code_bars(face: Array, codes: Mapping[str, Array], basis: Array, limit: float) -> Figure:
    """A face, its coefficients in each named code with the largest marked, and one basis."""
    widths = [1, *[1.8] * len(codes), 1]
    figure, (left, *middle, right) = panels(1, len(widths), height=2.2, width_ratios=widths)
    bottom = min(-0.65 * limit, *(1.05 * code.min() for code in codes.values()))
    montage(face[None], scale="photo", title="Probe", ax=left)
    for ax, (name, code) in zip(middle, codes.items(), strict=True):
        colours = [BLUE] * len(code)
        colours[np.abs(code).argmax()] = VERMILION
        ax.bar(np.arange(1, len(code) + 1), code, 0.9, color=colours)
        finish(ax, "Component", "", title=name, ylim=(bottom, limit))
    middle[0].set_ylabel("Standard deviations")
    montage(basis[None], title="Top basis", ax=right)
    return figure


def responses(basis: Array, series: Mapping[str, Array], marked: Array) -> Figure:
    """A basis, and its coefficient in each image of some named sets, with some images marked."""
    widths = [1, *[2] * len(series)]
    figure, (left, *axes) = panels(1, len(widths), height=2.4, width_ratios=widths)
    montage(basis[None], title="Basis", ax=left)
    # No standardised value among n can be further than √n from their mean.
    top = np.sqrt(len(marked)) + 1
    bottom = min(-top / 3, *(1.05 * values.min() for values in series.values()))
    for ax, (name, values) in zip(axes, series.items(), strict=True):
        image = np.arange(1, len(values) + 1)
        ax.plot(image[~marked], values[~marked], ".", markersize=4)
        ax.plot(image[marked], values[marked], "D", markersize=4)
        finish(ax, "Image", "", title=name, ylim=(bottom, top))
    axes[0].set_ylabel("Standard deviations")
    return figure
