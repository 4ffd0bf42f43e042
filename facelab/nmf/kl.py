"""NMF and sparse NMF under the KL divergence."""

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, check_amount, check_choice, check_count
from facelab._iterations import Iterations
from facelab.nmf._kernels import Divergence
from facelab.nmf._problem import Problem, Start, as_data
from facelab.nmf._start import least_squares_start
from facelab.nmf._stopping import StoppingRule
from facelab.nmf.result import Callback, Factorisation

# By default, β = GENTLE_PENALTY · ΣV / rank. With α = 1, the penalties total about 1% of ΣV.
GENTLE_PENALTY = 2.5e-5
ADVICE = {
    "multiplicative": "Raise max_iter, or pass method='fast'.",
    "fast": "Pass a larger max_iter, together with method='fast'.",
}
MOST_GROWTH = 2  # Momentum changes no entry by more than this factor in one step.
ROUNDING = {"float32": 1e-6, "float64": 1e-9}  # of the objective, as a share of ΣV


def nmf(
    V: ArrayLike,
    rank: int,
    max_iter: int | None = None,
    tol: float | None = None,
    method: str | None = None,
    init: Start | None = None,
    unit_sum: bool = False,
    seed: int = 0,
    callback: Callback | None = None,
    *,
    alpha: float = 0.0,
    beta: float = 0.0,
) -> Factorisation:
    """Find non-negative B and W that minimise D = Σ [V log(V / BW) − V + BW].

    The chapter "Non-negative matrix factorisation" derives the method.

    `nmf(V, rank)` runs until it has converged, by the fast method. If you set the length of the run
    with `max_iter` or `tol`, as the chapter and the assignment do, it makes Lee and Seung's plain
    updates. `method` overrides either choice.

    Args:
        V: Non-negative data, (pixels, images), in any units.
        rank: The number of bases, at most the shorter side of V.
        max_iter: The most iterations to make. Each updates B, and then W from the new B. With `tol`
            alone, it is 500.
        tol: Stop when one iteration changes the objective by no more than this, as the assignment
            does. Without it, the fit stops when the second half of its run has gained very little.
        method: "multiplicative" makes Lee and Seung's updates. "fast" starts from a rough
            least-squares fit and gives those updates momentum. On faces, 50 of its iterations
            do better than 1,000 plain ones.
        init: A pair (B, W) to start from, in place of `random_start`. Zeros in it are raised
            to a tiny positive value.
        unit_sum: Rescale W's columns to sum to 1 after each iteration. The objective may then rise,
            and "fast" goes without momentum.
        seed: Chooses the random start.
        callback: Called as `callback(iteration, B, W)` at the start, which is iteration 0, and
            after each iteration. The arrays are its own to keep.
        alpha: The penalty on B, which `nmf_sparse` explains.
        beta: The penalty on W.

    >>> V = np.outer([1, 2, 3], [1, 10])
    >>> fit = nmf(V, rank=1)
    >>> fit.converged, np.allclose(fit.B @ fit.W, V)
    (True, True)
    """
    if method is None:
        method = "fast" if max_iter is None and tol is None else "multiplicative"
    check_choice(method, "method", ("multiplicative", "fast"))
    check_amount(alpha, "alpha")
    check_amount(beta, "beta")
    problem = Problem(V, rank, init, seed)
    # The objective is divided by V_unit = B_unit · W_unit. So α ΣB becomes α / W_unit times the
    # sum of the rescaled B, and likewise for β.
    divergence = Divergence(
        problem.V, alpha / problem.W_unit, beta / problem.B_unit, unit=problem.V_unit
    )
    rounding = ROUNDING[problem.V.dtype.name] * problem.V_unit * divergence.V_sum
    rule = StoppingRule(max_iter, tol, rounding)
    if unit_sum:
        problem.black_images[:] = False  # Even their weights must sum to 1.

    B, W = problem.B, problem.W
    with Iterations("NMF", rule.max_iter, callback, problem.in_given_units) as run:
        run.record(divergence.objective(B, W), B, W)
        if method == "fast" and rule.max_iter > 0:
            # That start prices a basis at its best scale, which the unit-sum rule does not allow.
            # Under that rule, it therefore goes without the penalties.
            objective_of_start = Divergence(problem.V) if unit_sum else divergence
            B, W = least_squares_start(objective_of_start, B, W)
        if unit_sum:
            B, W = _multiplicative(divergence, B, W, run, rule, column_sum=1 / problem.W_unit)
        elif method == "fast":
            B, W = _with_momentum(divergence, B, W, run, rule)
        else:
            B, W = _multiplicative(divergence, B, W, run, rule)

    converged = rule.has_converged(run.objectives)
    run.warn_unless(converged, tol, ADVICE[method])
    B, W = problem.in_given_units(B, W)
    return Factorisation(B, W, run.history(), converged, beta=beta)


def _multiplicative(
    divergence: Divergence,
    B: Array,
    W: Array,
    run: Iterations,
    rule: StoppingRule,
    column_sum: float | None = None,
) -> tuple[Array, Array]:
    """Lee and Seung's updates, as in `update_bases` and `update_weights`."""
    _, bases_multiplier = divergence.objective_and_bases_multiplier(B, W)
    for _ in run:
        B = divergence.multiply(B, bases_multiplier)
        W = divergence.multiply(W, divergence.weights_multiplier(B, W))
        if column_sum is not None:
            W = column_sum * W / W.sum(axis=0)
        objective, bases_multiplier = divergence.objective_and_bases_multiplier(B, W)
        run.record(objective, B, W)
        if rule.should_stop(run.objectives):
            break
    return B, W


def _with_momentum(
    divergence: Divergence, B: Array, W: Array, run: Iterations, rule: StoppingRule
) -> tuple[Array, Array]:
    """The same updates, each carried further in the direction that the factors last moved.

    If that raises the objective, the plain update is kept, so the objective never rises.
    """

    def carried_further(new: Array, old: Array, momentum: float) -> Array:
        # Momentum multiplies too, so that every entry stays positive.
        log_growth = np.log(np.clip(new / old, 1 / MOST_GROWTH, MOST_GROWTH))
        return divergence.multiply(new, np.exp(momentum * log_growth))

    _, bases_multiplier = divergence.objective_and_bases_multiplier(B, W)
    previous_B, previous_W = B, W
    good_steps = 0  # in a row
    for _ in run:
        plain_B = divergence.multiply(B, bases_multiplier)
        plain_W = divergence.multiply(W, divergence.weights_multiplier(plain_B, W))
        momentum = good_steps / (good_steps + 3)  # Nesterov's schedule: 0, 0.25, 0.4, …
        B = carried_further(plain_B, previous_B, momentum)
        W = carried_further(plain_W, previous_W, momentum)
        objective, bases_multiplier = divergence.objective_and_bases_multiplier(B, W)
        if good_steps > 0 and objective > run.objectives[-1]:
            good_steps = 0
            B, W = plain_B, plain_W
            objective, bases_multiplier = divergence.objective_and_bases_multiplier(B, W)
        good_steps += 1
        previous_B, previous_W = plain_B, plain_W
        run.record(objective, B, W)
        if rule.should_stop(run.objectives):
            break
    return B, W


def nmf_sparse(
    V: ArrayLike,
    rank: int,
    max_iter: int | None = None,
    tol: float | None = None,
    alpha: float = 1.0,
    beta: float | None = None,
    init: Start | None = None,
    unit_sum: bool = False,
    seed: int = 0,
    callback: Callback | None = None,
    *,
    method: str | None = None,
) -> Factorisation:
    """Minimise D + α ΣB + β ΣW, as in the chapter "Sparse NMF".

    A strong penalty removes whole bases: look at the result's `alive`. The product αβ has the
    units of V, so multiply it by 255 if you multiply V by 255. The default β is gentle in any
    units: 2.5e-5 · ΣV / rank, which is about 1 for the course's faces. The rest is as in `nmf`.

    >>> V = np.random.default_rng(0).random((30, 20))
    >>> int(nmf_sparse(V, rank=5, alpha=100, beta=1).alive.sum())
    1
    """
    if beta is None:
        check_count(rank, "rank")
        beta = GENTLE_PENALTY * float(as_data(V).sum(dtype=np.float64)) / rank
    return nmf(
        V, rank, max_iter, tol, method, init, unit_sum, seed, callback, alpha=alpha, beta=beta
    )
