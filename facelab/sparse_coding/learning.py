"""Learn bases from a movie: infer the code of a few clips, take a Hebbian step, and repeat."""

from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_amount, check_choice, check_count
from facelab._iterations import Iterations
from facelab.sparse_coding._fista import fista
from facelab.sparse_coding._schedule import Schedule
from facelab.sparse_coding.footage import clip_sampler, warn_if_still
from facelab.sparse_coding.hebbian import normalize, per_basis, random_bases
from facelab.sparse_coding.inference import Cost, check_unit_variance, infer
from facelab.sparse_coding.model import BASIS_AXES, check_clips, hebbian_term, zero_code
from facelab.sparse_coding.priors import DEFAULT_SIGMA, Prior, make_prior
from facelab.sparse_coding.whitening import MOVIE_AXES, check_whitened, root_mean_square

BATCH_FRAMES = 512
SNAPSHOTS = 16


@dataclass(frozen=True, eq=False, repr=False)
class LearnedBases:
    """What `learn_bases` found.

    Attributes:
        bases: (n_bases, frames, patch, patch).
        history: The fit and penalty of each step's batch, per pixel and before that step's update.
            Every batch is new, so the curves are noisy. An all-zero code has a fit of about 0.5.
        usage: (n_bases,), each basis's ⟨a²⟩ over the last batches.
        snapshots: (n, n_bases, frames, patch, patch), the bases from start to finish.
        snapshot_steps: (n,), the steps taken before each snapshot. Early ones are closer together.
        revived: How many times a dead or repeated basis was restarted.
        scale: What the video was divided by to give it a mean square of 1. It is 1 for a video
            from `whiten`.
        prior: The prior's `name`, `sparsity` and `sigma`.
    """

    bases: Array
    history: Cost
    usage: Array
    snapshots: Array
    snapshot_steps: Array
    revived: int
    scale: float
    prior: Prior

    def infer(self, clips: ArrayLike, max_iter: int = 40) -> Array:
        """The code of new clips under this fit's prior. Clips and code are in its video's units."""
        clips = check_clips(clips, self.bases)[0] / self.scale
        check_unit_variance(clips)
        name, sparsity, sigma = astuple(self.prior)
        return self.scale * infer(clips, self.bases, name, sparsity, max_iter, sigma=sigma)

    def __repr__(self) -> str:
        n_bases, frames, height, width = self.bases.shape
        steps = len(self.history.fit)
        return f"LearnedBases({n_bases} bases of {height}x{width}x{frames}, after {steps} steps)"


def learn_bases(
    video: ArrayLike,
    n_bases: int | None = None,
    patch: int | None = None,
    frames: int | None = None,
    prior: str = "cauchy",
    seed: int = 0,
    *,
    sparsity: float | None = None,
    sigma: float = DEFAULT_SIGMA,
    n_steps: int = 800,
    rate: float = 0.2,
    infer_iter: int = 20,
    clip_length: int | None = None,
    batch_size: int | None = None,
    control: str = "norm",
    init: ArrayLike | None = None,
    callback: Callable[[int, Array], object] | None = None,
) -> LearnedBases:
    """Learn the bases under which a movie's clips have the lowest cost, ½‖e‖² + Σ S(a).

    Explained in "Space-time sparse coding". With `frames=1` and a stack of photographs it is the
    model of "Sparse coding of still patches". The bases follow the footage: a film in which little
    moves gives bases that stand still, and a warning. `frame_correlation` tells you beforehand.

    Args:
        video: (time, height, width), from `whiten`. Its units do not matter. Clips are drawn from
            where things move, and never across a cut.
        n_bases: How many bases. 96, unless `init` decides.
        patch: A basis's side in pixels. 10, unless `init` decides.
        frames: A basis's length in frames. 5, unless `init` decides.
        prior: "cauchy" or "l1". See `infer`, also for `sparsity` and `sigma`.
        seed: Chooses the starting bases and the clips.
        n_steps: How many batches to learn from. Rough bases need little care, so the first
            85% of the steps make do with 40% of `batch_size`, and under "cauchy" of `infer_iter`.
        rate: The Hebbian step, relative to the coefficients' energy. It falls to zero over the
            second half of the run, and is cut whenever it would overshoot on its own batch.
        infer_iter: Iterations of inference on each batch.
        clip_length: Frames in a clip. By default about three bases' worth, or 1 for still patches.
        batch_size: Clips in a batch. By default, enough to make 512 frames.
        control: "norm" holds each basis at unit length. "none" lets the bases grow, to show why
            they need control.
        init: Bases to resume from, such as an earlier `fit.bases`. Give a new seed for new clips.
        callback: Called as `callback(step, bases)` at the start, which is step 0, and after each
            step. The array is its own to keep.

    >>> from facelab.data import load_video
    >>> from facelab.sparse_coding import whiten
    >>> learn_bases(whiten(load_video()), n_bases=12, patch=6, frames=3, n_steps=10)
    LearnedBases(12 bases of 6x6x3, after 10 steps)
    """
    video = as_floats(video, "video", MOVIE_AXES)
    check_count(n_steps, "n_steps")
    check_count(infer_iter, "infer_iter")
    check_amount(rate, "rate", zero_allowed=False)
    check_choice(control, "control", ("norm", "none"))
    bases = _starting_bases(init, n_bases, patch, frames, seed).astype(video.dtype)
    S = make_prior(prior, sparsity, sigma, bases.shape[1])
    if control == "norm":
        bases = normalize(bases)
    clip_length, batch_size = _batch_shape(len(video), bases.shape[1], clip_length, batch_size)
    check_whitened(video)
    scale = root_mean_square(video)
    draw = clip_sampler(video / scale, bases.shape[2], clip_length, seed)

    schedule, snapshots = Schedule(n_steps, rate, len(bases)), [bases]
    snapshot_steps = np.unique(np.ceil(n_steps * np.linspace(0, 1, SNAPSHOTS) ** 2).astype(int))
    with Iterations("Learning bases", n_steps, callback) as run:
        run.record(None, bases)
        for step in run:
            clips, weights = draw(schedule.effort(step, batch_size))
            # Infer the code a, as `infer` does, and its residual e = clips − synthesize(a, bases).
            max_iter = infer_iter if prior == "l1" else schedule.effort(step, infer_iter)
            a, e, _ = fista(clips, bases, zero_code(clips, bases), S, max_iter)
            cost = [np.sum(e**2, axis=(1, 2, 3)) / 2, np.sum(S.penalty(a), axis=(1, 2))] @ weights

            # Update the bases by the Hebbian rule, with each clip counting for its weight.
            a, e = a * np.sqrt(weights)[:, None, None], e * np.sqrt(weights)[:, None, None, None]
            change = hebbian_term(a, e)
            if control == "norm":  # Normalising would only undo a change along the basis itself.
                change -= per_basis(np.sum(change * bases, axis=(1, 2, 3))) * bases
            bases = bases + schedule.step_size(step, change, a) * change
            bases = schedule.repair(step, bases, e)
            if control == "norm":
                bases = normalize(bases)
            snapshots += [bases] * (step in snapshot_steps)
            run.record(cost / clips.size, bases)
    usage, revived = schedule.usage, schedule.revived
    if not usage.any():
        raise ValueError(
            f"Nothing was learned: at sparsity {S.sparsity:g} every coefficient was zero. Lower it."
        )
    warn_if_still(video, bases, n_steps)
    history = Cost(*np.transpose(run.history[1:]).astype(float))
    stages = np.stack(snapshots)
    return LearnedBases(bases, history, usage, stages, snapshot_steps, revived, scale, S)


def _starting_bases(
    init: ArrayLike | None, n_bases: int | None, patch: int | None, frames: int | None, seed: int
) -> Array:
    sizes = {"n_bases": n_bases, "frames": frames, "patch": patch}
    asked = {name: size for name, size in sizes.items() if size is not None}
    if init is None:
        return random_bases(**{"n_bases": 96, **asked}, seed=seed)
    bases = as_floats(init, "init", BASIS_AXES)
    if bases.shape[2] != bases.shape[3]:
        raise ValueError(f"The frames of init must be square, not {bases.shape[2:]}.")
    for name, size in zip(sizes, bases.shape, strict=False):
        if asked.get(name, size) != size:
            raise ValueError(f"{name} is {asked[name]}, but init, of {bases.shape}, has {size}.")
    return bases


def _batch_shape(
    available: int, frames: int, clip_length: int | None, batch_size: int | None
) -> tuple[int, int]:
    if available < frames:
        raise ValueError(
            f"The video is too short: it has {available} frames, and one basis has {frames}."
        )
    if clip_length is None:
        clip_length = 1 if frames == 1 else min(available, 3 * frames + 1)
    check_count(clip_length, "clip_length", minimum=frames)
    if batch_size is None:
        batch_size = max(2, BATCH_FRAMES // clip_length)
    check_count(batch_size, "batch_size")
    return clip_length, batch_size
