"""The leading eigenvectors of a Gram matrix, by whichever of SciPy's solvers suits its size."""

import numpy as np

from facelab._checks import Array
from facelab._threads import gram

LARGE = 800  # rows. Below this, a dense solver is as quick as Lanczos iteration.
FEW = 1 / 16  # of the eigenvectors. Lanczos iteration gains nothing if more are wanted.
# A float32 Gram matrix is right to about 1e-7 of its largest eigenvalue. Eigenvalues down to this
# share of the largest therefore keep four figures.
FLOAT32_RANGE = 1e-3


def leading_eigenvectors(A: Array, m: int | None) -> tuple[Array, Array]:
    """The m largest eigenvalues of AAᵀ, or all of them, and their eigenvectors as columns."""
    from scipy.linalg import eigh
    from scipy.sparse.linalg import eigsh

    n = len(A)
    m = n if m is None else min(m, n)
    if n >= LARGE and m <= FEW * n and A.any():
        start = np.random.default_rng(0).standard_normal(n)
        values, vectors = eigsh(gram(A.T, A.dtype), m, v0=start)
        # eigsh gives the smallest first. If float32 was too coarse for it, start again below.
        if A.dtype == np.float64 or values[0] > FLOAT32_RANGE * values[-1]:
            return values[::-1].astype(np.float64), vectors[:, ::-1]
    subset = (n - m, n - 1) if m < n / 4 else None  # Finding them all is quicker than finding most.
    values, vectors = eigh(gram(A.T), subset_by_index=subset, driver=None if subset else "evd")
    return values[::-1][:m], vectors[:, ::-1][:, :m]
