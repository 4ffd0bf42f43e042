"""Sparse coding of movies (Olshausen 2002), with still images as the case of one frame a basis.

The usual path is `whiten`, `learn_bases`, `infer`, `synthesize` and `measure_bases`. To read the
code, begin with the equations in model.py, priors.py, inference.py and hebbian.py.
"""

from facelab.sparse_coding.analysis import (
    Tuning,
    grating_response,
    grating_responses,
    measure_bases,
    phase_modulation,
    preferred_grating,
)
from facelab.sparse_coding.clips import sample_clips, shuffle_frames, tile, untile
from facelab.sparse_coding.footage import frame_correlation
from facelab.sparse_coding.hebbian import (
    adapt_gains,
    basis_norms,
    hebbian_step,
    normalize,
    random_bases,
    similarity,
)
from facelab.sparse_coding.inference import (
    Cost,
    cauchy_descent_step,
    coding_cost,
    infer,
    inference_history,
    ista_step,
    largest_curvature,
)
from facelab.sparse_coding.learning import LearnedBases, learn_bases
from facelab.sparse_coding.model import correlate, hebbian_term, synthesize
from facelab.sparse_coding.priors import (
    cauchy_penalty,
    cauchy_shrink,
    cauchy_slope,
    l1_penalty,
    soft_threshold,
)
from facelab.sparse_coding.spikes import keep_largest, refit_spikes, variance_explained
from facelab.sparse_coding.stimuli import drifting_gabor, wandering_window
from facelab.sparse_coding.whitening import amplitude_spectrum, whiten, whitening_filter

__all__ = [
    "Cost",
    "LearnedBases",
    "Tuning",
    "adapt_gains",
    "amplitude_spectrum",
    "basis_norms",
    "cauchy_descent_step",
    "cauchy_penalty",
    "cauchy_shrink",
    "cauchy_slope",
    "coding_cost",
    "correlate",
    "drifting_gabor",
    "frame_correlation",
    "grating_response",
    "grating_responses",
    "hebbian_step",
    "hebbian_term",
    "infer",
    "inference_history",
    "ista_step",
    "keep_largest",
    "l1_penalty",
    "largest_curvature",
    "learn_bases",
    "measure_bases",
    "normalize",
    "phase_modulation",
    "preferred_grating",
    "random_bases",
    "refit_spikes",
    "sample_clips",
    "shuffle_frames",
    "similarity",
    "soft_threshold",
    "synthesize",
    "tile",
    "untile",
    "variance_explained",
    "wandering_window",
    "whiten",
    "whitening_filter",
]
