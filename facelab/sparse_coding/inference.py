"""MAP inference: the coefficients that minimise ½‖e‖² + Σ S(a), where e is the residual.

The noise precision λ_N of the model only rescales this cost, so it is folded into `sparsity`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_choice, check_count
from facelab._history import History
from facelab._iterations import Iterations
from facelab._messages import progress_bar
from facelab._scaling import root_mean_square
from facelab._threads import own_threads
from facelab.sparse_coding import priors
from facelab.sparse_coding._solving import solve, suits_admm
from facelab.sparse_coding.model import (
    BASIS_AXES,
    check_clips,
    check_code_of,
    correlate,
    synthesize,
    zero_code,
)
from facelab.sparse_coding.priors import DEFAULT_SIGMA, Prior, make_prior
from facelab.sparse_coding.whitening import is_whitened

# The default priors suit clips whose root mean square is between these.
FAINTEST, STRONGEST = 0.2, 12
ITERATIONS = 40
ADMM_ITERATIONS = 15
SEVERAL_CLIPS = 8  # Fewer than this may all come from a blank part of the picture.


@dataclass(frozen=True, eq=False)
class Cost:
    """The two parts of the cost.

    Attributes:
        fit: ½‖e‖².
        penalty: Σ S(a).
    """

    fit: float
    penalty: float

    @property
    def total(self) -> float:
        """Fit plus penalty."""
        return self.fit + self.penalty


def infer(
    clips: ArrayLike,
    bases: ArrayLike,
    prior: str = "cauchy",
    sparsity: float | None = None,
    max_iter: int | None = None,
    *,
    sigma: float = DEFAULT_SIGMA,
    method: str = "fast",
    init: ArrayLike | None = None,
) -> Array:
    """Find each clip's sparse code, by minimising ½‖clips − synthesize(a, bases)‖² + Σ S(a).

    Explained in "Sparse coding of still patches" and "Space-time sparse coding". The default
    constants suit clips from `whiten`, and bases of unit length. Other clips are refused, unless
    you give a `sparsity` that suits them. `LearnedBases.infer` uses a fit's own prior and units.

    Args:
        clips: (n, time, patch, patch). Still patches have a time of 1.
        bases: (n_bases, frames, patch, patch).
        prior: "cauchy" for S(a) = sparsity·log(1 + (a/sigma)²), which is not convex, so the
            minimum found is a local one; or "l1" for the lasso, S(a) = sparsity·|a|.
        sparsity: The penalty's weight. If not given, 0.7 for "cauchy" and 2.5 for "l1"; with
            one frame a basis, 0.3 and 1.5.
        max_iter: How many iterations to run. If not given, 40; or 15 for ADMM, which needs fewer.
        sigma: The Cauchy prior's width.
        method: "gradient" is the plain descent of the model's equations. "fast" is FISTA. For
            the lasso, with still bases of about one length, it is ADMM. A penalty that is very weak
            for the clips needs more than the default number of iterations.
        init: Coefficients to start from, in place of zeros. Under the Cauchy prior, a start from
            the lasso code usually reaches a lower minimum.

    Returns:
        a, (n, time + frames - 1, n_bases), in the precision of the clips. The entry
        `a[:, j, i]` starts basis i at frame `j - (frames - 1)`, so the first few are bases
        already playing.

    A clip that shows basis 2 at strength 9 is coded by one spike, shrunk by the penalty:

    >>> from facelab.sparse_coding import random_bases
    >>> bases = random_bases(4, patch=6, frames=3)
    >>> clip = np.zeros((1, 10, 6, 6))
    >>> clip[0, 5:8] = 9 * bases[2]
    >>> a = infer(clip, bases, prior="l1", sparsity=2.0)
    >>> np.argwhere(a).tolist(), round(float(a.max()), 3)
    ([[0, 7, 2]], 7.0)
    """
    a, _ = _run(clips, bases, prior, sparsity, sigma, max_iter, method, init, with_costs=False)
    return a


def inference_history(
    clips: ArrayLike,
    bases: ArrayLike,
    prior: str = "cauchy",
    sparsity: float | None = None,
    max_iter: int | None = None,
    *,
    sigma: float = DEFAULT_SIGMA,
    method: str = "fast",
    init: ArrayLike | None = None,
) -> History:
    """Run `infer` with the same arguments, and return its cost at the start and after each step.

    Returns:
        The cost, summed over the clips, with max_iter + 1 entries. It is also `history.total`,
        and its two parts are `history.fit` and `history.penalty`. Only under ADMM can it rise.
    """
    _, history = _run(clips, bases, prior, sparsity, sigma, max_iter, method, init, with_costs=True)
    return history


def coding_cost(
    clips: ArrayLike,
    a: ArrayLike,
    bases: ArrayLike,
    prior: str = "cauchy",
    sparsity: float | None = None,
    *,
    sigma: float = DEFAULT_SIGMA,
) -> Cost:
    """The cost that `infer` minimises, at the coefficients `a`, summed over the clips."""
    clips, bases = check_clips(clips, bases)
    a = check_code_of(clips, bases, a, "a")
    e = clips - synthesize(a, bases)
    return _cost(e, a, make_prior(prior, sparsity, sigma, frames=bases.shape[1]))


def cauchy_descent_step(
    a: Array, e: Array, bases: Array, step: float, sparsity: float, sigma: float = DEFAULT_SIGMA
) -> Array:
    """Gradient descent: Δa_i(t) ∝ Σ_{x,y,τ} φ_i(x, y, τ) e(x, y, t + τ) − S′(a_i(t))."""
    return a + step * (correlate(e, bases) - priors.cauchy_slope(a, sparsity, sigma))


def ista_step(a: Array, e: Array, bases: Array, step: float, sparsity: float) -> Array:
    """The lasso has no derivative at zero, so descend on the fit alone and then threshold."""
    return priors.soft_threshold(a + step * correlate(e, bases), step * sparsity)


@own_threads()
def largest_curvature(bases: ArrayLike) -> float:
    """An upper bound L on the fit's curvature: ‖synthesize(a, bases)‖² ≤ L‖a‖² for every a.

    Convolution treats each temporal frequency separately, so L is the largest squared singular
    value of the bases at any one frequency. A step of 1/L cannot overshoot.
    """
    bases = as_floats(bases, "bases", BASIS_AXES)
    n_bases, frames = bases.shape[:2]
    n_frequencies = 16 * (frames - 1) + 1
    spectra = np.fft.rfft(bases.reshape(n_bases, frames, -1), n_frequencies, axis=1)
    peak = float(np.linalg.matrix_norm(spectra.transpose(1, 0, 2), ord=2).max()) ** 2
    # Between the sampled frequencies the peak can be higher, but by no more than this factor.
    return float(peak / np.cos(np.pi * (frames - 1) / n_frequencies))


def descend(
    clips: Array, bases: Array, a: Array, prior: Prior, max_iter: int
) -> tuple[Array, History]:
    """Plain descent, with the longest fixed step that is sure to lower the cost."""
    curvature = largest_curvature(bases) or 1.0
    e = clips - synthesize(a, bases)
    with Iterations("Inferring", max_iter) as run:
        record_cost(run, _cost(e, a, prior))
        for _ in run:
            if prior.name == "l1":
                a = ista_step(a, e, bases, 1 / curvature, prior.sparsity)
            else:
                prior_curvature = 2 * prior.sparsity / prior.sigma**2
                step = 1 / (curvature + prior_curvature)
                a = cauchy_descent_step(a, e, bases, step, prior.sparsity, prior.sigma)
            e = clips - synthesize(a, bases)
            record_cost(run, _cost(e, a, prior))
    return a, run.history()


def record_cost(run: Iterations, cost: Cost, *arrays: Array) -> None:
    run.record(cost.total, *arrays, total=cost.total, fit=cost.fit, penalty=cost.penalty)


def check_whitened(clips: Array) -> None:
    if not is_whitened(clips):
        raise ValueError(
            "These clips have not been whitened. Cut them from whiten(video). To code them as "
            "they are, call sparse_coding.infer with a sparsity."
        )


def check_contrast(clips: Array) -> None:
    contrast = root_mean_square(clips)
    is_too_faint = 0 < contrast < FAINTEST and len(clips) >= SEVERAL_CLIPS
    if is_too_faint or contrast > STRONGEST:
        raise ValueError(
            f"These clips have {contrast:.3g} times the contrast that the prior was set for. Cut "
            "them from a whitened video, in the same units as the bases learned from. To code them "
            "as they are, call sparse_coding.infer with a sparsity."
        )


def _cost(e: Array, a: Array, prior: Prior) -> Cost:
    fit = np.sum(e.astype(float) ** 2) / 2
    penalty = np.sum(prior.penalty(a.astype(float)))
    return Cost(fit, penalty)


def _run(
    clips: ArrayLike,
    bases: ArrayLike,
    prior_name: str,
    sparsity: float | None,
    sigma: float,
    max_iter: int | None,
    method: str,
    init: ArrayLike | None,
    with_costs: bool,
) -> tuple[Array, History]:
    clips, bases = check_clips(clips, bases)
    prior = make_prior(prior_name, sparsity, sigma, frames=bases.shape[1])
    if sparsity is None:
        check_whitened(clips)
        check_contrast(clips)
    check_choice(method, "method", ("fast", "gradient"))
    if max_iter is None:
        uses_admm = method == "fast" and suits_admm(bases, prior)
        max_iter = ADMM_ITERATIONS if uses_admm else ITERATIONS
    check_count(max_iter, "max_iter")
    start = zero_code(clips, bases) if init is None else check_code_of(clips, bases, init, "init")
    if method == "gradient":
        return descend(clips, bases, start, prior, max_iter)
    with progress_bar(len(clips), "Inferring") as bar:
        a, _, costs = solve(clips, bases, start, prior, max_iter, with_costs, bar.update)
    fit, penalty = costs.T
    return a, History(fit + penalty, total=fit + penalty, fit=fit, penalty=penalty)
