"""Hierarchical alternating least squares (HALS): solve for one row of a factor at a time."""

from collections.abc import Callable

import numpy as np

from facelab._checks import Array
from facelab.nmf._kernels import floor

Constraint = Callable[[Array], Array]  # It gives the allowed row that is nearest to any row.

PASSES_OVER_W = 4  # W is small, so solving for it more exactly costs almost nothing.


def improve_rows(
    F: Array, gram: Array, cross: Array, passes: int = 1, constraint: Constraint | None = None
) -> Array:
    """Set each row of F in turn to its best value, given all the others.

    F is W, with gram = BᵀB and cross = BᵀV. Or it is Bᵀ, with gram = WWᵀ and cross = WVᵀ. Either
    way the error is ½⟨F, gram F⟩ − ⟨F, cross⟩, plus a constant. For one row, that is a squared
    distance from the row's unconstrained solution. So the best row is the allowed one that is
    nearest to that solution. With no `constraint`, every positive row is allowed.
    """
    F = F.copy()
    least = floor(F.dtype)
    # If the other factor's component k is almost zero, row k has no effect. Dividing by its
    # curvature would make the row huge, so its target is its present value.
    curvature = np.diag(gram)[:, None]
    has_effect = curvature > least
    target = np.divide(cross, curvature, out=F.copy(), where=has_effect)
    influence = np.divide(gram, curvature, out=np.zeros_like(gram), where=has_effect)
    np.fill_diagonal(influence, 0)
    for _ in range(passes):
        for k in range(len(F)):
            solution = target[k] - influence[k] @ F
            if constraint is None:
                np.maximum(solution, least, out=F[k])
            else:
                F[k] = constraint(solution)
    return F
