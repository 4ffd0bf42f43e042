"""Pictures of a factorisation V ≈ BW. `shape` is always one image's (height, width)."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from facelab._checks import Array
from facelab.nmf import Factorisation
from facelab.plots.images import image_rows, montage

Shape = tuple[int, int]


def as_images(columns: Array, shape: Shape) -> Array:
    """Turn the columns of V or B into a stack of images, (n, height, width)."""
    if len(columns) != shape[0] * shape[1]:
        raise ValueError(
            f"Images of shape {shape} have {shape[0] * shape[1]} pixels, "
            f"but these columns have {len(columns)}. Is the matrix transposed?"
        )
    return columns.T.reshape(-1, *shape)


def bases(
    fit: Factorisation | Array,
    shape: Shape,
    columns: int = 10,
    title: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Every basis, each on its own scale, with the dead ones crossed out.

    A bare matrix B is drawn too, but without W there is no telling which of its bases are dead.
    """
    if isinstance(fit, Factorisation):
        return montage(as_images(fit.B, shape), columns, dead=~fit.alive, title=title, ax=ax)
    return montage(as_images(fit, shape), columns, title=title, ax=ax)


def reconstructions(
    V: Array,
    fits: Mapping[str, Factorisation],
    shape: Shape,
    which: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Some columns of V above each fit's version of them, all on V's scale."""
    spread = np.linspace(0, V.shape[1] - 1, min(8, V.shape[1]), dtype=int)
    chosen = spread if which is None else which
    rows = {"Original": V[:, chosen]}
    for name, fit in fits.items():
        rows[name] = fit.B @ fit.W[:, chosen]
    return image_rows({name: as_images(row / V.max(), shape) for name, row in rows.items()}, ax=ax)
