"""Fast inference: which solver a problem gets, and how the cores share its clips."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from facelab._checks import Array
from facelab._threads import own_threads, parallel_map, pieces
from facelab.sparse_coding._admm import Admm, choose_pulls
from facelab.sparse_coding._fista import fista
from facelab.sparse_coding.hebbian import basis_norms
from facelab.sparse_coding.priors import Prior

Solver = Callable[[Array, Array], tuple[Array, Array, Array]]

UNLIKE_LENGTHS = 3  # the longest basis over the shortest
GROUP_FRAMES = 256  # A group of about this size fits in a core's cache.
ENOUGH_GROUPS = 8


def suits_admm(bases: Array, prior: Prior) -> bool:
    """ADMM solves the lasso for still bases. Those share one ρ, so they must be of like lengths."""
    if prior.name != "l1" or bases.shape[1] != 1:
        return False
    lengths = basis_norms(bases)
    return bool(0 < lengths.max() <= UNLIKE_LENGTHS * lengths.min())


@own_threads()
def solve(
    clips: Array,
    bases: Array,
    start: Array,
    prior: Prior,
    max_iter: int,
    with_costs: bool = False,
    on_group: Callable[[int], object] = lambda n_clips: None,
) -> tuple[Array, Array, Array]:
    """The code, the residual, and if asked for, the total fit and penalty, (max_iter + 1, 2)."""
    solvers: list[tuple[Solver, Array]] = []  # each with the indices of its clips
    if suits_admm(bases, prior):
        pulls = choose_pulls(clips, bases, prior.sparsity)
        for rho in np.unique(pulls).tolist():
            admm = Admm(bases, prior.sparsity, rho)
            solver = partial(admm.solve, max_iter=max_iter, with_costs=with_costs)
            solvers.append((solver, np.flatnonzero(pulls == rho)))
    else:
        solver = partial(fista, bases=bases, prior=prior, max_iter=max_iter)
        solvers.append((solver, np.arange(len(clips))))
    a = np.empty(start.shape, clips.dtype)
    e = np.empty_like(clips)

    def solve_group(job: tuple[Solver, Array]) -> Array:
        solver, group = job
        a[group], e[group], costs = solver(clips[group], start[group])
        on_group(len(group))
        return costs

    jobs = [
        (solver, indices[group])
        for solver, indices in solvers
        for group in _groups(len(indices), time=clips.shape[1])
    ]
    return a, e, np.sum(parallel_map(solve_group, jobs), axis=0)


def _groups(n_clips: int, time: int) -> list[slice]:
    n_frames = n_clips * time
    is_small_job = n_frames <= GROUP_FRAMES / 2
    if is_small_job:
        return pieces(n_clips, 1)
    # A long job does better with larger groups, as long as there are several to share out.
    group_frames = np.clip(n_frames / ENOUGH_GROUPS, GROUP_FRAMES, 4 * GROUP_FRAMES)
    n_groups = math.ceil(n_frames / group_frames)
    return pieces(n_clips, n_groups + n_groups % 2)  # An even number suits two cores or four.
