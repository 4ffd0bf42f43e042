"""Non-negative matrix factorisation, V ≈ BW, as in the chapters on NMF and sparse NMF.

V is pixels × images. The columns of B (pixels × rank) are the bases, and the columns of
W (rank × images) say how much of each basis each image uses.

To read the code, begin with `equations.py`. `nmf`, in `kl.py`, runs them to convergence.
"""

from facelab.nmf._problem import random_start
from facelab.nmf.encoding import encode
from facelab.nmf.equations import (
    compute_objective,
    compute_objective_sparse,
    update_bases,
    update_weights,
)
from facelab.nmf.hoyer import nmf_hoyer
from facelab.nmf.kl import nmf, nmf_sparse
from facelab.nmf.projection import project_sparseness, sparseness
from facelab.nmf.result import Factorisation, match_bases

__all__ = [
    "Factorisation",
    "compute_objective",
    "compute_objective_sparse",
    "encode",
    "match_bases",
    "nmf",
    "nmf_hoyer",
    "nmf_sparse",
    "project_sparseness",
    "random_start",
    "sparseness",
    "update_bases",
    "update_weights",
]
