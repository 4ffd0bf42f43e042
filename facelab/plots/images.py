"""Grids of images."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_choice, check_count
from facelab._scaling import largest_magnitude, unit_peaks
from facelab.plots.canvas import VERMILION, WIDTH, figure_and_axes

STACK = ("images", "height", "width")
LARGEST_TILE = 1.5  # inches
SMALLEST_TILE = 24  # pixels
TITLE_HEIGHT = 0.27  # inches
LABEL_HEIGHT = 0.25
BORDER = 0.1
DEAD_GREY = 0.92
TINTED_GUTTER = "#b9d7ee"


def montage(
    images: ArrayLike,
    columns: int = 10,
    *,
    scale: str = "each",
    dead: ArrayLike | None = None,
    labels: Sequence[object] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Tile a stack of images, (n, height, width), row by row.

    Zero is black. If any value is negative it is mid-grey, except on the "photo" scale.

    Args:
        images: The stack.
        columns: The most tiles in a row.
        scale: What white stands for. "each": the tile's own largest magnitude, to show its shape.
            "shared": the largest in the stack. "photo": 1, with values clipped to [0, 1].
        dead: True for each unused basis. These are crossed out, since scaling would make their tiny
            values look large.
        labels: A short caption under each tile.
        title: A heading.
        ax: Axes to draw in, instead of a new figure.
    """
    check_count(columns, "columns")
    tiles = grey_levels(as_floats(images, "images", STACK), scale)
    count = len(tiles)
    is_dead = np.zeros(count, bool) if dead is None else np.asarray(dead, bool)
    for name, values in ("dead", is_dead), ("labels", labels):
        if values is not None and len(values) != count:
            raise ValueError(f"There are {count} images, but {name} has {len(values)} entries.")
    # Enlarge tiny tiles, and colour the gaps between them so that those do not look like pixels.
    zoom = math.ceil(SMALLEST_TILE / tiles.shape[2])
    tiles = tiles.repeat(zoom, axis=1).repeat(zoom, axis=2)
    gutter = "white" if zoom == 1 else TINTED_GUTTER
    tiles[is_dead] = DEAD_GREY

    _, height, width = tiles.shape
    columns = min(columns, count)
    tile_inches = min(WIDTH / columns, LARGEST_TILE)
    gap = max(2, round(0.04 * width))
    below = gap if labels is None else round(0.24 / tile_inches * width) + 1
    sheet, corners = tile(tiles, columns, gap, below)
    figure_width = tile_inches * columns
    figure_height = (figure_width - BORDER) * sheet.shape[0] / sheet.shape[1] + BORDER
    if title:
        figure_height += TITLE_HEIGHT
    figure, ax = figure_and_axes(ax, figure_height, figure_width)

    ax.imshow(sheet, cmap=colormaps["gray"].with_extremes(bad=gutter), vmin=0, vmax=1)
    ax.set(xticks=[], yticks=[], frame_on=False, autoscale_on=False)
    if title:
        ax.set_title(title, fontsize=11)
    centres = corners + np.array([width - 1, height - 1]) / 2
    ax.plot(*centres[is_dead].T, "x", color=VERMILION, markersize=9, markeredgewidth=1.5)
    if labels is not None:
        for (x, y), label in zip(centres, labels, strict=True):
            under_tile = y + height / 2 + 0.15 * below
            ax.text(x, under_tile, str(label), ha="center", va="top", fontsize=9, parse_math=False)
    return figure


def image_rows(
    rows: Mapping[str, ArrayLike],
    *,
    scale: str = "photo",
    labels: Sequence[object] | None = None,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Stacks of one shape, each in a named row, with `labels` under the columns.

    `scale` is as in `montage`, but the default here is "photo", in which white is 1.
    """
    stacks = [as_floats(stack, repr(name), STACK) for name, stack in rows.items()]
    if len({stack.shape for stack in stacks}) != 1:
        raise ValueError(f"The rows need one shape, not {[stack.shape for stack in stacks]}.")
    columns, height, width = stacks[0].shape
    # Rows are scaled apart, so that a signed row does not turn the others' zero grey.
    if scale == "each":
        stacks = [grey_levels(stack, "each") for stack in stacks]
        scale = "photo"
    longest_line = max(len(line) for name in rows for line in name.split("\n"))
    margin = 0.2 + 0.08 * longest_line
    tile_inches = min((WIDTH - margin) / columns, LARGEST_TILE)
    figure_height = len(rows) * tile_inches * height / width + BORDER
    if title:
        figure_height += TITLE_HEIGHT
    if labels is not None:
        figure_height += LABEL_HEIGHT
    figure, ax = figure_and_axes(ax, figure_height, margin + tile_inches * columns)
    montage(np.concatenate(stacks), columns, scale=scale, title=title, ax=ax)
    left, right, bottom, top = ax.images[-1].get_extent()
    ax.set_yticks(midpoints(top, bottom, len(rows)), list(rows), parse_math=False)
    if labels is not None:
        centres = midpoints(left, right, columns)
        ax.set_xticks(centres, [str(label) for label in labels], fontsize=9, parse_math=False)
    ax.tick_params(length=0)
    ax.set_anchor("W")
    return figure


def midpoints(start: float, stop: float, count: int) -> Array:
    """The middle of each of `count` equal parts of a range."""
    return start + (stop - start) * (np.arange(count) + 0.5) / count


def screen(ax: Axes, frame: Array, title: str = "", limit: float | None = None) -> AxesImage:
    """Show a frame from −limit (black) to limit (white), or from 0 to 1 if there is no limit."""
    low, high = (0, 1) if limit is None else (-limit, limit)
    ax.set(xticks=[], yticks=[], frame_on=False)
    ax.set_title(title, fontsize=10, parse_math=False)
    greys = colormaps["gray"].with_extremes(bad="white")
    return ax.imshow(frame, cmap=greys, vmin=low, vmax=high, interpolation="bilinear")


def grey_levels(images: Array, scale: str) -> Array:
    """Map a stack to [0, 1] as `montage` describes. The first axis counts the images."""
    check_choice(scale, "scale", ("each", "shared", "photo"))
    if scale == "photo":
        return np.clip(images, 0, 1)
    shared_peak = largest_magnitude(images) or 1
    levels = unit_peaks(images) if scale == "each" else images / shared_peak
    is_signed = images.min() < 0
    return (levels + 1) / 2 if is_signed else levels


def sheet_of(tiles: Array, columns: int, gap: int, below: int) -> Array:
    sheet, _ = tile(tiles, columns, gap, below)
    return sheet


def tile(tiles: Array, columns: int, gap: int = 1, below: int = 1) -> tuple[Array, Array]:
    """Lay tiles out on one sheet, with NaN between them. Also return each tile's (left, top)."""
    count, height, width = tiles.shape
    row, column = np.divmod(np.arange(count), columns)
    corners = np.column_stack([column * (width + gap), row * (height + below)])
    size = (row[-1] + 1) * (height + below), columns * (width + gap) - gap
    sheet = np.full(size, np.nan, np.float32)
    for (left, top), image in zip(corners, tiles, strict=True):
        sheet[top : top + height, left : left + width] = image
    return sheet, corners
