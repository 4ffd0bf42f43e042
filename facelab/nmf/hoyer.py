"""NMF with a chosen sparseness (Hoyer 2004), as in the chapter "Sparse NMF"."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array
from facelab._iterations import Iterations
from facelab._scaling import unit_rows
from facelab._threads import dot, matmul
from facelab.nmf._hals import PASSES_OVER_W, Constraint, improve_rows
from facelab.nmf._kernels import floor, positive
from facelab.nmf._problem import Problem, Start
from facelab.nmf._stopping import CONVERGED, StoppingRule
from facelab.nmf.encoding import least_squares_weights
from facelab.nmf.kl import nmf
from facelab.nmf.projection import check_target, project
from facelab.nmf.result import Callback, Factorisation

ADVICE = "Raise max_iter. If some rows or columns of V are far larger than others, scale them down."
SMALL_ERROR = 1e-3  # of ‖V‖²


def nmf_hoyer(
    V: ArrayLike,
    rank: int,
    max_iter: int | None = None,
    tol: float | None = None,
    sparseness_B: float | None = None,
    sparseness_W: float | None = None,
    init: Start | None = None,
    seed: int = 0,
    callback: Callback | None = None,
) -> Factorisation:
    """Minimise ½‖V − BW‖², holding each basis, or each row of W, at a given sparseness.

    Hoyer takes gradient steps. This solves exactly for one basis at a time, and then for one row of
    weights at a time (Potluru et al. 2013), which needs far fewer iterations.
    Arguments that are not listed here are as in `nmf`.

    Args:
        max_iter: The most iterations to make. Without it or `tol`, the fit runs to convergence.
        sparseness_B: From 0 to 1, the sparseness of every column of B. None leaves B free.
        sparseness_W: Likewise for every row of W, which is one basis's use across the images.
        init: A pair (B, W) to start from, which is first made to meet the constraints. The default
            is a quick unconstrained fit, since a random start more often ends in a poor minimum.
        seed: Chooses the random start of that quick fit.

    >>> from facelab.nmf import sparseness
    >>> V = np.random.default_rng(0).random((30, 20))
    >>> sparseness(nmf_hoyer(V, rank=2, sparseness_B=0.6).B).round(6).tolist()
    [0.6, 0.6]
    """
    problem = Problem(V, rank, init, seed)
    V = problem.V
    on_bases = _constraint(sparseness_B, "sparseness_B", length=V.shape[0])
    on_weights = _constraint(sparseness_W, "sparseness_W", length=V.shape[1])
    B, W = problem.B, problem.W
    if init is None:
        # Nearly all of this is the least-squares fit with which the fast method begins.
        rough = nmf(V, rank, max_iter=1, tol=0, method="fast", seed=seed)
        B, W = rough.B, rough.W
    fit = _LeastSquares(V, on_bases, on_weights)
    error_unit = problem.V_unit**2
    rule = StoppingRule(max_iter, tol, error_unit * fit.rounding)

    def in_given_units(Bt: Array, W: Array) -> tuple[Array, Array]:
        return Bt.T * problem.V_unit, W.copy()

    with Iterations("NMF", rule.max_iter, callback, in_given_units) as run:
        Bt, W = fit.start(B, W)  # Bt is Bᵀ, so each constraint applies to rows.
        error = fit.error(Bt, W)
        run.record(error_unit * error, Bt, W)
        previous_Bt, previous_W = Bt, W
        good_steps = 0  # in a row
        for _ in run:
            # Each iteration begins a little ahead, in the direction that the factors last moved.
            momentum = good_steps / (good_steps + 3)  # Nesterov's schedule: 0, 0.25, 0.4, …
            Bt_ahead = Bt + momentum * (Bt - previous_Bt)
            W_ahead = W + momentum * (W - previous_W)
            new_Bt, new_W, new_error = fit.iterate(Bt_ahead, W_ahead)
            if good_steps > 0 and new_error > error:
                good_steps = 0
                new_Bt, new_W, new_error = fit.iterate(Bt, W)
            good_steps += 1
            previous_Bt, previous_W = Bt, W
            Bt, W, error = new_Bt, new_W, new_error
            run.record(error_unit * error, Bt, W)
            if rule.should_stop(run.objectives):
                break
        converged = rule.has_converged(run.objectives)
        if converged and tol is None:
            # If V's rows differ greatly in size, the error can level off far from its minimum.
            converged = fit.exact_gain(Bt, W) < CONVERGED

    run.warn_unless(converged, tol, ADVICE)
    B, W = in_given_units(Bt, W)
    return Factorisation(B, W, run.history(), converged, loss="squared")


def _constraint(target: float | None, name: str, length: int) -> Constraint | None:
    if target is None:
        return None
    check_target(target, name, length)
    return partial(_nearest_with_sparseness, target=target)


def _nearest_with_sparseness(row: Array, target: float) -> Array:
    """The nearest vector, of any length, that has this sparseness."""
    direction = project(row, target)
    return direction * max(row @ direction, floor(row.dtype))


class _LeastSquares:
    """The error ½‖V − BW‖², and the iteration that lowers it within the constraints."""

    def __init__(
        self, V: Array, on_bases: Constraint | None, on_weights: Constraint | None
    ) -> None:
        self.V = V
        self.on_bases = on_bases
        self.on_weights = on_weights
        self.energy = _inner(V, V)
        self.rounding = float(10 * np.finfo(V.dtype).eps) ** 2 * self.energy  # in the error

    def start(self, B: Array, W: Array) -> tuple[Array, Array]:
        """Bᵀ and W, made to meet the constraints, and scaled to fit V as well as they can."""
        # Move the lengths of W's rows into B, so that no row of W is too small to compute with.
        lengths = np.linalg.norm(W / W.max(), axis=1)
        Bt = positive((B / B.max() * lengths).T, self.V.dtype)
        W = positive(unit_rows(W), self.V.dtype)
        Bt, W = _constrained(Bt, self.on_bases), _constrained(W, self.on_weights)
        # s = ⟨V, BW⟩ / ‖BW‖² minimises ‖V − sBW‖².
        best_scale = _inner(matmul(Bt, self.V), W) / _inner(dot(Bt, Bt.T), dot(W, W.T))
        return Bt * max(best_scale, floor(self.V.dtype)), W

    def iterate(self, Bt: Array, W: Array) -> tuple[Array, Array, float]:
        """Improve each basis, and then each row of weights. The new error is returned too."""
        Bt = improve_rows(Bt, dot(W, W.T), matmul(W, self.V.T), constraint=self.on_bases)
        BtB, BtV = dot(Bt, Bt.T), matmul(Bt, self.V)
        passes = PASSES_OVER_W if self.on_weights is None else 1  # Projections are not cheap.
        W = improve_rows(W, BtB, BtV, passes, self.on_weights)
        # This is the error multiplied out, so that it needs no further large product.
        error = self.energy / 2 - _inner(W, BtV - dot(BtB, W) / 2)
        if error < SMALL_ERROR * self.energy:  # It has lost its digits in that subtraction.
            error = self.error(Bt, W)
        return Bt, W, error

    def exact_gain(self, Bt: Array, W: Array) -> float:
        """The share of the error that would go, if each free factor were solved for as a whole."""
        error = self.error(Bt, W)
        if error <= self.rounding:
            return 0.0
        if self.on_bases is None:
            Bt = least_squares_weights(self.V.T, W.T)
        if self.on_weights is None:
            W = least_squares_weights(self.V, Bt.T)
        return 1 - self.error(Bt, W) / error

    def error(self, Bt: Array, W: Array) -> float:
        residual = self.V - matmul(Bt.T, W)
        return _inner(residual, residual) / 2


def _constrained(F: Array, constraint: Constraint | None) -> Array:
    if constraint is None:
        return F
    return np.array([constraint(row) for row in F])


def _inner(first: Array, second: Array) -> float:
    return float((first * second).sum(dtype=np.float64))
