"""Blank figures in the course's style, and turning a figure into pixels."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's palette, which stays distinct under colour blindness.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY_BLUE, BLACK = COLOURS
DASHES = ("-", "--", "-.", ":", (0, (6, 1)), (0, (3, 1, 1, 1, 1, 1)), (0, (1, 2)))
WIDTH = 7.5  # inches: the width of the book's text
DPI = 128


class NotebookFigure(Figure):
    """A figure that a notebook displays even if pyplot was never imported."""

    def _repr_png_(self) -> bytes | None:
        return rasterise(self)._repr_png_()


def panels(
    rows: int = 1, columns: int = 1, height: float = 3.2, width: float = WIDTH, **options: Any
) -> tuple[Figure, Any]:
    """A figure and its axes. Any further options go to `Figure.subplots`."""
    # An opaque white ground keeps black labels legible in a dark theme.
    figure = NotebookFigure((width, height), dpi=DPI, facecolor="white", layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots(rows, columns, **options)
    for ax in figure.axes:
        ax.set_prop_cycle(color=COLOURS)
        for name, spine in ax.spines.items():
            spine.set_visible(name not in ("top", "right"))
    return figure, axes


def figure_and_axes(
    ax: Axes | None, height: float = 3.2, width: float = WIDTH
) -> tuple[Figure, Axes]:
    """The given axes with their figure, or else new ones."""
    if ax is None:
        return panels(height=height, width=width)
    return ax.figure.figure, ax  # The axes may belong to a subfigure.


def rasterise(figure: Figure) -> Image.Image:
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


def snapshot(figure: Figure) -> Figure:
    """A figure's pixels as a new figure, which later changes to the first leave alone."""
    still = NotebookFigure(tuple(figure.get_size_inches()), dpi=figure.dpi)
    still.figimage(np.asarray(rasterise(figure)))
    return still
