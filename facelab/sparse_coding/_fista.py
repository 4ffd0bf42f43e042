"""The tuned solver: FISTA (Beck and Teboulle 2009), with a step size for each clip.

It lowers the same cost as `inference.descend`, and gains its speed in three ways.

- Synthesis and its adjoint are one matrix product each.
- Momentum carries each step on in the direction of the last.
- A step that is safe in every direction is far too short for the few directions that a sparse
  code moves in. So the step follows the curvature that the last move met. A move that raises a
  clip's cost is taken back, which also keeps the method safe under the non-convex prior.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facelab._checks import Array
from facelab._threads import dot
from facelab.sparse_coding.priors import Prior

FIRST_STEP = 0.2  # for bases of unit length
STEP_GROWTH = 1.4
STEP_MARGIN = 0.7


class Convolution:
    """`synthesize` and `correlate` for n clips of one length, each flattened to a row.

    Laying `frames` consecutive time steps side by side turns the sum over τ into part of the
    matrix product.
    """

    def __init__(self, bases: Array, n: int, time: int) -> None:
        n_bases, frames = bases.shape[:2]
        self._shape = n, time, frames, n_bases
        # The frames are reversed, since the oldest coefficient is playing a basis's last frame.
        self._phi = bases[:, ::-1].swapaxes(0, 1).reshape(frames * n_bases, -1)
        # `_windows` is a view of `_a`. Row t of a clip holds the coefficients that play at time t.
        self._a = np.zeros((n, (time + frames - 1) * n_bases), bases.dtype)
        self._windows = sliding_window_view(self._a, frames * n_bases, axis=1)[:, ::n_bases]
        self._buffer = np.empty((n * time, frames * n_bases), bases.dtype)

    def synthesize(self, a: Array) -> Array:
        self._a[:] = a
        self._buffer.reshape(self._windows.shape)[:] = self._windows
        return dot(self._buffer, self._phi).reshape(len(a), -1)

    def correlate(self, e: Array) -> Array:
        n, time, frames, n_bases = self._shape
        matches = dot(e.reshape(n * time, -1), self._phi.T).reshape(self._shape)
        b = np.zeros((n, time + frames - 1, n_bases), e.dtype)
        for slot in range(frames):  # It holds the bases' frame τ = frames − 1 − slot.
            b[:, slot : slot + time] += matches[:, :, slot]
        return b.reshape(n, -1)


def fista(
    clips: Array, start: Array, bases: Array, prior: Prior, max_iter: int
) -> tuple[Array, Array, Array]:
    """The code, the residual, and the total fit and penalty, (max_iter + 1, 2)."""
    n, time = clips.shape[:2]
    model = Convolution(bases, n, time)
    target = clips.reshape(n, -1)

    def evaluate(a: Array) -> tuple[Array, Array]:
        """The residual, and each clip's fit and penalty, (2, n)."""
        e = target - model.synthesize(a) if a.any() else target.copy()
        fit, penalty = np.vecdot(e, e) / 2, prior.penalty(a).sum(axis=1)
        return e, np.array([fit, penalty], np.float64)

    a = start.reshape(n, -1)
    e, costs = evaluate(a)
    history = [costs.sum(axis=1)]
    a_ahead, e_ahead = a, e  # where momentum has carried the last step
    longest_squared = np.square(bases).sum(axis=(1, 2, 3)).max() or 1
    step = np.full(n, FIRST_STEP / longest_squared, clips.dtype)
    good_moves = np.zeros(n, clips.dtype)  # since each clip's last failure
    for _ in range(max_iter):
        # This is a_ahead + step · correlate(e_ahead), computed in place.
        v = model.correlate(e_ahead)
        v *= step[:, None]
        v += a_ahead
        new_a = prior.shrink(v, a_ahead, step[:, None])
        new_e, new_costs = evaluate(new_a)
        step = _next_step(step, move=new_a - a_ahead, effect=new_e - e_ahead)

        good_moves += 1
        has_fallen = new_costs.sum(axis=0) <= costs.sum(axis=0)  # It is False for NaN too.
        if not has_fallen.all():
            failed = ~has_fallen
            new_a[failed] = a[failed]
            new_e[failed] = e[failed]
            new_costs[:, failed] = costs[:, failed]
            good_moves[failed] = 0

        # The residual is linear in a, so it can be extrapolated too, with no further product.
        momentum = (good_moves / (good_moves + 3))[:, None]
        a_ahead = _extrapolate(a, new_a, momentum)
        e_ahead = _extrapolate(e, new_e, momentum)
        a, e, costs = new_a, new_e, new_costs
        history.append(costs.sum(axis=1))
    return a.reshape(start.shape), e.reshape(clips.shape), np.array(history)


def _next_step(step: Array, move: Array, effect: Array) -> Array:
    """Move the step towards just under 1 / curvature, where curvature = ‖Φ·move‖² / ‖move‖²."""
    moved, changed = np.vecdot(move, move), np.vecdot(effect, effect)
    measured = (moved > 0) & (changed > 0)
    limit = np.divide(STEP_MARGIN * moved, changed, out=step.copy(), where=measured)
    return np.clip(limit, step / 4, step * STEP_GROWTH)


def _extrapolate(old: Array, new: Array, momentum: Array) -> Array:
    """new + momentum · (new − old), with one new array."""
    ahead = new - old
    ahead *= momentum
    ahead += new
    return ahead
