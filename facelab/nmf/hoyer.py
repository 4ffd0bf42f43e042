"""NMF with a chosen sparseness (Hoyer 2004), as in the chapter "Sparse NMF"."""

from copy import copy

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array
from facelab._iterations import Iterations
from facelab._scaling import unit_rows
from facelab._threads import matmul
from facelab.nmf._kernels import floor, positive
from facelab.nmf._problem import Problem, Start
from facelab.nmf._stopping import CONVERGED, StoppingRule
from facelab.nmf.encoding import least_squares_weights
from facelab.nmf.equations import divide
from facelab.nmf.kl import nmf
from facelab.nmf.projection import check_target, project_rows
from facelab.nmf.result import Callback, Factorisation

MAX_HALVINGS = 30  # A step that has been halved this often and still fails is lost in rounding.
STEP_GROWTH = 1.2
SMALL_ERROR = 1e-3  # of ‖V‖²
WORTH_GOING_ON = 1e-3  # the share of the error that an exact iteration must remove


def nmf_hoyer(
    V: ArrayLike,
    rank: int,
    max_iter: int = 500,
    tol: float | None = None,
    sparseness_B: float | None = None,
    sparseness_W: float | None = None,
    init: Start | None = None,
    seed: int = 0,
    callback: Callback | None = None,
) -> Factorisation:
    """Minimise ½‖V − BW‖², holding each basis, or each row of W, at a given sparseness.

    Arguments that are not listed here are as in `nmf`.

    Args:
        max_iter: The most iterations to make.
        sparseness_B: From 0 to 1, the sparseness of every column of B. None leaves B free.
        sparseness_W: Likewise for every row of W, which is one basis's use across the images.
        init: A pair (B, W) to start from, which is first made to meet the constraints. The default
            is a quick unconstrained fit: random bases stay speckled for thousands of iterations.
        seed: Chooses the random start of that quick fit.

    >>> from facelab.nmf import sparseness
    >>> V = np.random.default_rng(0).random((30, 20))
    >>> sparseness(nmf_hoyer(V, rank=2, sparseness_B=0.6).B).round(6).tolist()
    [0.6, 0.6]
    """
    problem = Problem(V, rank, init, seed)
    V = problem.V
    if sparseness_B is not None:
        check_target(sparseness_B, "sparseness_B", length=V.shape[0])
    if sparseness_W is not None:
        check_target(sparseness_W, "sparseness_W", length=V.shape[1])
    B, W = problem.B, problem.W
    if init is None:
        rough = nmf(V, rank, max_iter=5, tol=0, method="fast", seed=seed)
        B, W = rough.B, rough.W

    def in_given_units(Bt: Array, W: Array) -> tuple[Array, Array]:
        return Bt.T * problem.V_unit, W.copy()

    error_unit = problem.V_unit**2
    with Iterations("NMF", max_iter, callback, in_given_units) as run:
        fit = _Fit(V, B, W, sparseness_B, sparseness_W)
        rule = StoppingRule(max_iter, tol, error_unit * fit.rounding)
        run.record(error_unit * fit.exact_error(), fit.Bt, fit.W)
        has_stalled = False
        for _ in run:
            # If V's rows differ greatly in size, Hoyer's steps can stall far from the minimum.
            # So at a stall, make an exact iteration, and stop only if that would gain little too.
            if has_stalled and fit.exact_gain() < WORTH_GOING_ON:
                break
            error = fit.iterate_exactly() if has_stalled else fit.iterate()
            run.record(error_unit * error, fit.Bt, fit.W)
            has_stalled = rule.should_stop(run.objectives)
            if has_stalled and tol is not None:
                break  # The user's own rule has been met.
        converged = rule.has_converged(run.objectives)
        if converged and tol is None:
            converged = fit.exact_gain() < CONVERGED

    run.warn_unless(converged, tol, "Raise max_iter.")
    B, W = in_given_units(fit.Bt, fit.W)
    return Factorisation(B, W, run.history(), converged, loss="squared")


class _Fit:
    """The factors of one run, as Bt, which is Bᵀ, and W. So each constraint applies to rows."""

    def __init__(
        self, V: Array, B: Array, W: Array, sparseness_B: float | None, sparseness_W: float | None
    ) -> None:
        self.V = V
        self.energy = _inner(V, V)
        self.rounding = float(10 * np.finfo(V.dtype).eps) ** 2 * self.energy  # in the error
        self.bases_update = _Update(sparseness_B)
        self.weights_update = _Update(sparseness_W)
        # Move the lengths of W's rows into B. Gradient steps are far longer if those are equal.
        lengths = np.linalg.norm(W / W.max(), axis=1)
        Bt = self.bases_update.constrain(positive((B / B.max() * lengths).T, V.dtype))
        self.W = self.weights_update.constrain(positive(unit_rows(W), V.dtype))
        # s = ⟨V, BW⟩ / ‖BW‖² minimises ‖V − sBW‖².
        best_scale = _inner(Bt @ V, self.W) / _inner(Bt @ Bt.T, self.W @ self.W.T)
        self.Bt = Bt * max(best_scale, floor(V.dtype))

    def iterate(self) -> float:
        """Hoyer's iteration: a step for B, and then a step for W. Returns the new error."""
        V, W = self.V, self.W
        Bt = self.bases_update.step(self.Bt, gram=W @ W.T, cross=matmul(W, V.T))
        BtB, BtV = Bt @ Bt.T, matmul(Bt, V)
        W = self.weights_update.step(W, gram=BtB, cross=BtV)
        self.Bt, self.W = Bt, W
        # This is ½‖V − BW‖², multiplied out so that it needs no further large product.
        error = self.energy / 2 - _inner(W, BtV - BtB @ W / 2)
        # A small error would lose its digits in that subtraction.
        return error if error > SMALL_ERROR * self.energy else self.exact_error()

    def iterate_exactly(self) -> float:
        """Likewise, but a factor with no constraint is solved for exactly. It is much slower."""
        self.iterate()
        if self.bases_update.target is None:
            self.Bt = positive(least_squares_weights(self.V.T, self.W.T), self.V.dtype)
        if self.weights_update.target is None:
            self.W = positive(least_squares_weights(self.V, self.Bt.T), self.V.dtype)
        return self.exact_error()

    def exact_gain(self) -> float:
        """The share of the error that `iterate_exactly` would remove."""
        error = self.exact_error()
        if error <= self.rounding:
            return 0.0
        trial = copy(self)
        trial.bases_update = copy(self.bases_update)
        trial.weights_update = copy(self.weights_update)
        return 1 - trial.iterate_exactly() / error

    def exact_error(self) -> float:
        residual = self.V - matmul(self.Bt.T, self.W)
        return _inner(residual, residual) / 2


class _Update:
    """Lowers the error in one factor F, which is Bᵀ or W, while the other is fixed.

    The error is then ½⟨F, gram F⟩ − ⟨F, cross⟩, plus a constant.
    """

    def __init__(self, target: float | None) -> None:
        self.target = target
        self.step_size = 1.0

    def step(self, F: Array, gram: Array, cross: Array) -> Array:
        """A multiplicative update if the factor is free, or else a projected gradient step."""
        if self.target is None:
            return np.maximum(F * divide(cross, gram @ F), floor(F.dtype))
        gradient = gram @ F - cross
        # Dividing by the curvature makes a step size of 1 safe, in any units.
        curvature = gram.sum(axis=1, keepdims=True)
        for _ in range(MAX_HALVINGS):
            trial = self.constrain(F - self.step_size * gradient / curvature)
            move = trial - F
            change_in_error = _inner(move, gradient + gram @ move / 2)
            if change_in_error <= 0:
                if move.any():
                    self.step_size *= STEP_GROWTH
                return trial
            self.step_size /= 2
        self.step_size = 1.0
        return F

    def constrain(self, F: Array) -> Array:
        """The nearest rows, of any length, that have the target's sparseness."""
        if self.target is None:
            return F
        directions = project_rows(F, self.target)
        lengths = np.maximum(np.vecdot(F, directions), floor(F.dtype))
        return directions * lengths[:, None]


def _inner(first: Array, second: Array) -> float:
    return float((first * second).sum(dtype=np.float64))
