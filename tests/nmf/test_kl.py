import warnings
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from sklearn.decomposition import non_negative_factorization
from threadpoolctl import threadpool_limits

from facelab.nmf import (
    compute_objective,
    compute_objective_sparse,
    encode,
    match_bases,
    nmf,
    nmf_hoyer,
    nmf_sparse,
    random_start,
    update_bases,
    update_weights,
)

SOLVERS = {
    "multiplicative": nmf,
    "fast": partial(nmf, method="fast"),
    "sparse": partial(nmf_sparse, alpha=0.1, beta=0.1),
    "hoyer": partial(nmf_hoyer, sparseness_B=0.3),
}
every_solver = pytest.mark.parametrize("solve", SOLVERS.values(), ids=SOLVERS)


@pytest.fixture
def V():
    return np.random.default_rng(1).random((30, 20))


@pytest.mark.parametrize(
    ("shrink", "rank", "iterations"), [(4, 8, 60), pytest.param(1, 40, 500, marks=pytest.mark.full)]
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_agrees_with_scikit_learn_on_faces(orl, shrink, rank, iterations):
    V = orl.split(9)[0].shrink(shrink).matrix().astype(float)
    B, W = random_start(V.shape, rank)
    fit = nmf(V, rank, iterations, 0.001, init=(B, W))
    B, W, _ = non_negative_factorization(
        V, B, W, rank, init="custom", solver="mu", beta_loss=1, max_iter=iterations, tol=0
    )
    for ours, theirs in (fit.B, B), (fit.W, W), (fit.B @ fit.W, B @ W):
        assert np.abs(ours - theirs).max() < 1e-6 * theirs.max()
    assert np.all(np.diff(fit.history) < 0)


@pytest.mark.parametrize("unit_sum", [False, True])
@pytest.mark.parametrize("shape", [(30, 20), (2701, 200)], ids=["one block", "many blocks"])
def test_tuned_solver_follows_the_equations(shape, unit_sum):
    V = np.random.default_rng(2).poisson(2, shape).astype(float)
    fit = nmf_sparse(V, 4, 6, 0, alpha=3, beta=0.5, unit_sum=unit_sum, seed=5)
    B, W = random_start(shape, 4, seed=5)
    history = [compute_objective_sparse(V, W, B, 3, 0.5)]
    for _ in range(6):
        B = update_bases(V, W, B, 3)
        W = update_weights(V, W, B, 0.5)
        W = W / W.sum(axis=0) if unit_sum else W
        history.append(compute_objective_sparse(V, W, B, 3, 0.5))
    for ours, theirs in (fit.B, B), (fit.W, W), (fit.history, history):
        assert_allclose(ours, theirs, rtol=1e-10)


@given(
    solver=st.sampled_from(list(SOLVERS)),
    shape=st.tuples(st.integers(2, 12), st.integers(2, 12)),
    rank=st.integers(1, 12),
    density=st.floats(0.05, 1),
    dtype=st.sampled_from([np.float32, np.float64]),
    seed=st.integers(0, 99),
)
def test_objective_never_rises_and_factors_stay_valid(solver, shape, rank, density, dtype, seed):
    rng = np.random.default_rng(seed)
    V = (rng.random(shape) * (rng.random(shape) < density)).astype(dtype)
    V[0, 0] = 1
    fit = SOLVERS[solver](V, min(rank, *shape), 25, 0, seed=seed)
    assert np.diff(fit.history).max() <= 50 * np.finfo(dtype).eps * V.sum()
    for factor in fit.B, fit.W:
        assert factor.dtype == dtype and np.isfinite(factor).all() and factor.min() >= 0


@pytest.mark.parametrize("method", ["multiplicative", "fast"])
def test_recovers_planted_parts(method):
    rng = np.random.default_rng(0)
    parts = np.repeat(np.eye(4), 5, axis=0) * rng.uniform(0.5, 1, (20, 4))
    fit = nmf(parts @ (rng.random((4, 80)) * (rng.random((4, 80)) < 0.4)), 4, method=method)
    assert match_bases(parts, fit.B)[1].min() > 0.999
    assert fit.converged and fit.alive.all()


def test_fast_gets_lower_in_far_fewer_iterations(orl):
    V = orl.shrink(4).matrix()
    fit = nmf(V, 20, 20, method="fast")
    assert fit.history[-1] < nmf(V, 20, 400).history[-1]
    assert fit.history[-1] == pytest.approx(compute_objective(V, fit.W, fit.B), rel=1e-5)


def test_fast_keeps_a_good_start(V):
    first = nmf(V**4, 3, 300, 0)
    again = nmf(V**4, 3, 1, method="fast", init=(first.B, first.W))
    assert again.history[1] <= first.history[-1] + 1e-9


@pytest.mark.parametrize("method", ["multiplicative", "fast"])
def test_unit_sum_holds_even_for_a_black_image(V, method):
    V[:, 3] = 0
    fit = nmf(V, 3, 20, method=method, unit_sum=True)
    assert_allclose(fit.W.sum(axis=0), 1)
    assert fit.history[-1] == pytest.approx(compute_objective(V, fit.W, fit.B))


def test_penalty_balances_and_kills_whole_bases(V):
    fit = nmf_sparse(V, 6, 3000, 1e-10, alpha=20, beta=0.5)
    assert fit.converged and 0 < fit.alive.sum() < 6
    assert 20 * fit.B.sum() == pytest.approx(0.5 * fit.W.sum(), rel=1e-4)
    assert_allclose(fit.B[:, fit.alive] @ fit.W[fit.alive], fit.B @ fit.W)


def test_stops_at_the_first_small_change(V):
    fit = nmf(V, 3, 500, tol=0.01)
    changes = -np.diff(fit.history)
    assert fit.converged and changes[-1] <= 0.01 < changes[:-1].min()
    assert fit.history[-1] == pytest.approx(compute_objective(V, fit.W, fit.B))
    assert not nmf(V, 3, fit.n_iter - 1, tol=0.01).converged


@pytest.mark.parametrize("solver", ["multiplicative", "fast", "hoyer"])
@pytest.mark.parametrize(
    ("dtype", "unit"),
    [("float32", 1e-25), ("float32", 1e25), ("float64", 1e-100), ("float64", 255), ("f8", 1e100)],
)
def test_units_do_not_matter(V, solver, dtype, unit):
    V = V.astype(dtype)
    plain, scaled = SOLVERS[solver](V, 3, 15), SOLVERS[solver](V * unit, 3, 15)
    assert scaled.n_iter == plain.n_iter
    assert_allclose(scaled.B @ scaled.W / unit, plain.B @ plain.W, atol=1e-3)


@every_solver
def test_black_rows_and_columns_come_back_black(V, solve):
    V[4], V[:, 7] = 0, 0
    fit = solve(V, 3, 100)
    assert np.abs(fit.B @ fit.W)[:, 7].max() < 1e-9
    assert np.abs(fit.B @ fit.W)[4].max() < 1e-9
    assert np.isfinite(fit.history).all()


@every_solver
def test_integer_images_give_the_float64_result(V, solve):
    V = (255 * V).astype(np.uint8)
    assert_array_equal(solve(V, 3, 5).B, solve(V.astype(float), 3, 5).B)


@every_solver
def test_inputs_are_left_alone_and_seeds_matter(V, solve):
    B, W = random_start(V.shape, 3)
    for array in V, B, W:
        array.flags.writeable = False
    assert solve(V, 3, 0, init=(B, W)).B.flags.writeable
    assert solve(V, 3, 3, init=(B, W)).n_iter == 3
    assert_array_equal(solve(V, 3, 3, seed=1).B, solve(V, 3, 3, seed=1).B)
    assert not np.allclose(solve(V, 3, 3, seed=1).B, solve(V, 3, 3, seed=2).B)


@every_solver
def test_callback_gets_each_state_to_keep(V, solve):
    seen = {}
    fit = solve(V, 3, 4, 0, callback=lambda i, B, W: seen.update({i: (B, W)}))
    assert list(seen) == [0, 1, 2, 3, 4]
    assert_array_equal(seen[2][0], solve(V, 3, 2, 0).B)
    assert_array_equal(seen[4][1], fit.W)


def test_result_does_not_depend_on_the_number_of_cores(orl):
    V = orl.shrink(2).matrix()
    with threadpool_limits(1):
        alone = nmf(V, 5, 3, method="fast")
    with threadpool_limits(3):
        assert_array_equal(nmf(V, 5, 3, method="fast").B, alone.B)


@every_solver
@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"V": [[1, -1], [1, 1]]}, "negative"),
        ({"V": [[1, np.nan], [1, 1]]}, "NaN"),
        ({"V": [[1, np.inf], [1, 1]]}, "infinity"),
        ({"V": np.empty((0, 4))}, "empty"),
        ({"V": np.zeros((4, 4))}, "all zeros"),
        ({"V": np.ones((4, 4, 4))}, "2-D"),
        ({"V": [["a", "b"]]}, "real numbers"),
        ({"rank": 0}, "rank must be at least 1"),
        ({"rank": 2.5}, "rank must be a whole number"),
        ({"rank": 21}, "the most is 20"),
        ({"max_iter": -1}, "max_iter"),
        ({"tol": np.nan}, "tol"),
        ({"init": random_start((30, 20), 3)}, "init has 3 bases"),
        ({"init": random_start((30, 20), 2)[::-1]}, "swapped"),
        ({"init": "nndsvd"}, "pair"),
    ],
)
def test_bad_input_names_its_cause(V, solve, change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        solve(**{"V": V, "rank": 2} | change)


def test_bad_options_name_their_cause(V):
    with pytest.raises(ValueError, match="'multiplicative' or 'fast'"):
        nmf(V, 2, method="mu")
    with pytest.raises(ValueError, match="alpha"):
        nmf_sparse(V, 2, alpha=-1)


def test_encode_recovers_weights_one_image_at_a_time():
    rng = np.random.default_rng(0)
    B, W = rng.random((40, 4)) ** 4, rng.uniform(0.5, 1, (4, 5)) * [1, 1e-20, 1e6, 0, 1]
    B[0], B[:, 3], W[3] = 0, 0, 0
    V = B @ W
    V[0] = 9  # no basis covers this pixel
    assert_allclose(encode(V, B, 500), W, rtol=1e-6)
    assert_allclose(encode(V[:, :1], B, 3), encode(V, B, 3)[:, :1])


@pytest.mark.parametrize("seed", range(4))
def test_fast_fits_a_matrix_with_a_black_row_and_column(seed):
    rng = np.random.default_rng(0)
    V = rng.random((30, 4)) @ rng.random((4, 20))
    V[3], V[:, 5] = 0, 0
    fit = nmf(V, 4, method="fast", seed=seed)
    assert fit.alive.all() and fit.history[-1] < 1e-3 * nmf(V, 1).history[-1]


@pytest.mark.parametrize("method", ["multiplicative", "fast"])
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("max_iter", [10, 30, 100, 500, 3000])
def test_converged_means_near_the_minimum_and_not_on_a_plateau(method, seed, max_iter):
    fit = nmf(load_iris().data, 3, max_iter, method=method, seed=seed)
    assert not fit.converged or fit.history[-1] < 1.06 * 0.6664
    assert fit.converged or max_iter < 3000


def test_one_bright_pixel_does_not_stop_the_fit(orl):
    V = orl.shrink(8).matrix()
    clean = nmf(V, 9, 200).history[-1]
    V[5, 5] = 65535
    assert nmf(V, 10, 200).history[-1] < 1.5 * clean


def test_fast_does_on_faces_what_its_docstring_says(orl):
    V = orl.split(9)[0].shrink(4).matrix()
    fit = nmf(V, 40, 50, method="fast")
    assert fit.converged and fit.history[-1] < nmf(V, 40, 1000, 0).history[-1]


def test_a_start_whose_bases_can_never_part_is_refused(V):
    with pytest.raises(ValueError, match="alike"):
        nmf(V, 10, init=(np.ones((30, 10)), np.ones((10, 20))))
    mostly_dead = nmf_sparse(V, 6, alpha=100, beta=1)
    assert nmf(V, 6, 2, 0, init=(mostly_dead.B, mostly_dead.W)).n_iter == 2


def test_the_default_penalties_are_gentle_at_any_size_and_in_any_units(orl):
    V = orl.shrink(4).matrix()
    fit, scaled = nmf_sparse(V, 40), nmf_sparse(255 * V, 40)
    assert fit.alive.all()
    assert scaled.history[-1] == pytest.approx(255 * fit.history[-1], rel=1e-3)


@pytest.mark.parametrize("solve", [nmf, nmf_sparse])
@pytest.mark.parametrize("shrink", [4, 2, pytest.param(1, marks=pytest.mark.full)])
def test_the_default_run_converges_on_the_courses_faces(orl, solve, shrink):
    V = orl.split(9)[0].shrink(shrink).matrix()
    with warnings.catch_warnings(action="error"):
        fit = solve(V, 40)
    further = solve(V, 40, 200, 0, init=(fit.B, fit.W))
    assert fit.converged and further.history[-1] > 0.995 * fit.history[-1]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solve", [nmf, nmf_sparse])
def test_a_stated_length_gives_the_plain_updates(V, solve):
    plain = solve(V, 3, 500, 0, method="multiplicative")
    assert_array_equal(solve(V, 3, tol=0).B, plain.B)
    assert_array_equal(solve(V, 3, 20).history, plain.history[:21])


def test_fast_balances_the_penalties_and_so_gets_lower_sooner(orl):
    V = orl.shrink(4).matrix()
    fit = nmf_sparse(V, 20, 30, 0, alpha=1, beta=0.1, method="fast")
    assert fit.history[-1] < nmf_sparse(V, 20, 500, 0, alpha=1, beta=0.1).history[-1]
    assert fit.history[-1] == pytest.approx(compute_objective_sparse(V, fit.W, fit.B, 1, 0.1), 1e-5)


@pytest.mark.parametrize("alpha", [1, 3, 10])
def test_the_fast_start_removes_the_bases_that_a_strong_penalty_would(orl, alpha):
    V = orl.shrink(4).matrix()
    plain = nmf_sparse(V, 20, 500, 0, alpha=alpha, beta=1)
    fast = nmf_sparse(V, 20, 10, 0, alpha=alpha, beta=1, method="fast")
    assert fast.history[-1] < 1.01 * plain.history[-1]
    assert abs(fast.alive.sum() - plain.alive.sum()) <= 3


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("solve", [nmf, nmf_hoyer])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("seed", range(3))
def test_two_large_rows_do_not_make_a_poor_fit_pass_for_converged(solve, dtype, seed):
    rng = np.random.default_rng(seed)
    V = (rng.random((30, 4)) @ rng.random((4, 40))).astype(dtype)
    V[:2] *= 1000
    fit = solve(V, 4, 300)
    error = np.linalg.norm((V - fit.B @ fit.W)[2:]) / np.linalg.norm(V[2:])
    assert error < 0.02 or not fit.converged


@every_solver
def test_a_fit_codes_its_own_images_as_it_did_and_new_ones_as_well(solve):
    rng = np.random.default_rng(0)
    V = np.repeat(np.eye(3), 10, axis=0) @ rng.uniform(0.2, 1, (3, 50)) + 0.05 * rng.random(
        (30, 50)
    )
    fit = solve(V[:, :40], 3, 1000, 0)
    assert_allclose(fit.B @ fit.transform(V[:, :40]), fit.B @ fit.W, atol=5e-3)
    old_error = np.abs(V[:, :40] - fit.B @ fit.W).mean()
    assert np.abs(V[:, 40:] - fit.B @ fit.transform(V[:, 40:])).mean() < 1.5 * old_error


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_by_default_the_largest_weight_names_the_main_topic():
    rng = np.random.default_rng(2)
    topics, shares = rng.dirichlet(np.full(200, 0.1), 10).T, rng.dirichlet(np.full(10, 0.3), 200).T
    fit = nmf(rng.poisson(300 * topics @ shares), 10)
    order, _ = match_bases(topics, fit.B)
    assert np.mean(fit.W[order].argmax(axis=0) == shares.argmax(axis=0)) > 0.85
