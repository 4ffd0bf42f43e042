import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose
from scipy.optimize import minimize, nnls
from sklearn.decomposition import NMF

from facelab.nmf import match_bases, nmf_hoyer, project_sparseness, sparseness
from facelab.nmf._hals import improve_rows


@pytest.mark.parametrize("lit", [1, 4, 25, 100])
@pytest.mark.parametrize("height", [1e-200, -3, 1e200])
def test_sparseness_of_a_plateau(lit, height):
    assert sparseness(height * (np.arange(100) < lit)) == pytest.approx((10 - lit**0.5) / 9)


def test_sparseness_is_undefined_for_zeros():
    assert np.isnan(sparseness([0, 0]))


@given(
    X=arrays(np.int8, st.tuples(st.integers(1, 3), st.integers(2, 30))),
    target=st.floats(0, 1),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_projection_meets_its_constraints_even_with_ties(X, target, dtype):
    Y = project_sparseness(X.astype(dtype) / 7, target)
    assert Y.min() >= 0
    assert_allclose(np.linalg.norm(Y, axis=1), 1, atol=1e-5)
    assert_allclose(sparseness(Y, axis=1), target, atol=1e-5)


@pytest.mark.parametrize("target", [0.2, 0.5, 0.8])
def test_projection_matches_a_general_optimiser(target):
    x = np.random.default_rng(0).normal(size=9)
    constraints = [
        {"type": "eq", "fun": lambda y: y.sum() - (3 - 2 * target)},
        {"type": "ineq", "fun": lambda y: 1 - y @ y},
    ]
    best = minimize(
        lambda y: -x @ y, np.ones(9) / 3, bounds=[(0, 1)] * 9, constraints=constraints, tol=1e-12
    )
    assert_allclose(project_sparseness(x[None], target)[0], best.x, atol=1e-4)


@pytest.mark.parametrize(("of_B", "of_W"), [(0.7, None), (None, 0.6), (0.4, 0.3), (1, 0)])
def test_constraints_hold_and_the_history_is_the_squared_error(of_B, of_W):
    V = 50 * np.random.default_rng(0).random((30, 20))
    fit = nmf_hoyer(V, 4, 40, sparseness_B=of_B, sparseness_W=of_W)
    for target, vectors in (of_B, fit.B), (of_W, fit.W.T):
        if target is not None:
            assert_allclose(sparseness(vectors), target, atol=1e-6)
    assert fit.history[-1] == pytest.approx(0.5 * np.sum((V - fit.B @ fit.W) ** 2))
    assert fit.history[-1] < fit.history[0]


def test_constraint_picks_out_parts_that_are_never_absent():
    parts = np.repeat(np.eye(4), 9, axis=0)
    V = parts @ np.random.default_rng(0).uniform(1, 2, (4, 60))
    assert match_bases(parts, nmf_hoyer(V, 4, sparseness_B=0.6).B)[1].min() > 0.99
    assert match_bases(parts, nmf_hoyer(V, 4).B)[1].min() < 0.95


def test_sparseness_above_one_is_refused():
    with pytest.raises(ValueError, match="sparseness_B must be between 0 and 1"):
        nmf_hoyer(np.ones((4, 4)), 2, sparseness_B=75)


def test_the_projection_refuses_nan():
    with pytest.raises(ValueError, match="NaN"):
        project_sparseness(np.array([[1, np.nan, 2]]), 0.5)


def test_sweeps_over_rows_converge_to_non_negative_least_squares():
    rng = np.random.default_rng(0)
    B, V = rng.random((20, 4)), rng.normal(0.5, 1, (20, 7))
    W = improve_rows(rng.random((4, 7)), B.T @ B, B.T @ V, passes=500)
    assert_allclose(W, np.transpose([nnls(B, v)[0] for v in V.T]), atol=1e-8)


def test_a_constrained_row_is_the_best_that_a_general_optimiser_finds():
    rng = np.random.default_rng(1)
    V, B, W = rng.random((9, 12)), rng.random((9, 1)), rng.random((1, 12))
    fits = []
    nmf_hoyer(V, 1, 1, 0, 0.5, init=(B, W), callback=lambda _, B, W: fits.append((B, W)))
    (_, W), (new_B, _) = fits
    best = minimize(
        lambda b: np.sum((V - np.outer(b, W)) ** 2),
        new_B[:, 0] + 0.05,
        bounds=[(0, None)] * 9,
        constraints={"type": "eq", "fun": lambda b: b.sum() - 2 * np.linalg.norm(b)},
        tol=1e-12,
    )
    assert_allclose(new_B[:, 0], best.x, atol=1e-4)


def test_with_no_constraint_it_gets_as_low_as_scikit_learn_in_half_the_iterations(orl):
    V = orl.shrink(4).matrix()
    with warnings.catch_warnings(action="ignore"):
        peer = NMF(15, solver="cd", max_iter=200, tol=0, random_state=0).fit(V)
    assert nmf_hoyer(V, 15, 100, 0).history[-1] < 1.002 * peer.reconstruction_err_**2 / 2


def test_an_exact_fit_with_flat_bases_has_converged():
    assert nmf_hoyer(np.ones((6, 5)), 3, sparseness_B=0).converged
