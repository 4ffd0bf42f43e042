import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from sklearn.linear_model import Lasso
from threadpoolctl import threadpool_limits

from facelab import sparse_coding as sc

PRIORS = ["cauchy", "l1"]
METHODS = ["fast", "gradient"]


@pytest.fixture
def problem():
    return 3 * np.random.default_rng(1).standard_normal((3, 8, 3, 3)), sc.random_bases(5, 3, 3)


def as_matrix(bases, time):
    """Synthesis written out in full: a column for each coefficient."""
    shape = (time + bases.shape[1] - 1, len(bases))
    spikes = np.eye(np.prod(shape)).reshape(-1, *shape)
    return sc.synthesize(spikes, bases).reshape(len(spikes), -1).T


def test_the_cauchy_slope_matches_finite_differences():
    a = np.linspace(-3, 3, 40)
    measured = (sc.cauchy_penalty(a + 1e-6, 1.7) - sc.cauchy_penalty(a - 1e-6, 1.7)) / 2e-6
    np.testing.assert_allclose(sc.cauchy_slope(a, 1.7), measured, rtol=1e-6)


@given(st.floats(-5, 5), st.floats(0, 3))
def test_soft_threshold_minimises_its_cost(v, threshold):
    best = minimize_scalar(lambda a: (a - v) ** 2 / 2 + threshold * abs(a), bounds=(-6, 6))
    assert sc.soft_threshold(v, threshold) == pytest.approx(best.x, abs=1e-4)


@given(st.floats(-5, 5), st.floats(-5, 5), st.floats(0, 3))
def test_cauchy_shrink_never_raises_its_cost(v, near, weight):
    def cost(a):
        return (a - v) ** 2 / 2 + sc.cauchy_penalty(a, weight)

    assert cost(sc.cauchy_shrink(v, near, weight)) <= cost(near) + 1e-12


def test_cauchy_descent_follows_the_finite_difference_gradient(problem):
    clips, bases = problem[0][:1], problem[1]
    a = np.random.default_rng(2).standard_normal((1, 10, 5))

    def cost(a):
        return sc.coding_cost(clips, a, bases, "cauchy", 1.5, sigma=0.4).total

    nudges = 1e-5 * np.eye(a.size).reshape(-1, *a.shape)
    gradient = np.array([cost(a + h) - cost(a - h) for h in nudges]) / 2e-5
    stepped = sc.cauchy_descent_step(a, clips - sc.synthesize(a, bases), bases, 0.1, 1.5, 0.4)
    np.testing.assert_allclose((stepped - a).ravel(), -0.1 * gradient, atol=1e-7)


@pytest.mark.parametrize("method", METHODS)
def test_lasso_matches_scikit_learn(problem, method):
    clips, bases = problem
    A = as_matrix(bases, 8)
    peer = Lasso(2.0 / len(A), fit_intercept=False, tol=1e-12, max_iter=10_000)
    expected = peer.fit(A, clips.reshape(3, -1).T).coef_
    a = sc.infer(clips, bases, "l1", 2.0, 600, method=method)
    np.testing.assert_allclose(a.reshape(3, -1), expected, atol=1e-5)
    assert 0.1 < np.mean(a == 0) < 0.9


@pytest.mark.parametrize("method", METHODS)
def test_cauchy_inference_ends_where_the_gradient_vanishes(problem, method):
    clips, bases = problem
    a = sc.infer(clips, bases, "cauchy", 1.0, 1500, sigma=0.7, method=method)
    pull = sc.correlate(clips - sc.synthesize(a, bases), bases)
    np.testing.assert_allclose(pull, sc.cauchy_slope(a, 1.0, 0.7), atol=1e-3)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("method", METHODS)
def test_history_falls_from_the_empty_code_to_the_returned_one(problem, prior, method):
    clips, bases = problem
    history = sc.inference_history(clips, bases, prior, max_iter=25, method=method)
    a = sc.infer(clips, bases, prior, max_iter=25, method=method)
    end = sc.coding_cost(clips, a, bases, prior)
    assert len(history.total) == 26
    assert np.all(np.diff(history.total) <= 1e-9)
    assert history.total[0] == pytest.approx(np.sum(clips**2) / 2)
    assert (history.fit[-1], history.penalty[-1]) == pytest.approx((end.fit, end.penalty))


def test_nearly_identical_bases_do_not_upset_the_step(problem):
    clips, bases = problem
    crowd = sc.normalize(bases[0] + 0.05 * sc.random_bases(200, 3, 3))
    fast = sc.inference_history(clips, crowd, "l1", 1.0, 60).total
    plain = sc.inference_history(clips, crowd, "l1", 1.0, 60, method="gradient").total
    assert fast[-1] < plain[-1] < plain[0]


@given(st.integers(1, 6), st.integers(1, 5), st.integers(0, 100))
def test_largest_curvature_is_a_close_upper_bound(n_bases, frames, seed):
    bases = sc.random_bases(n_bases, 2, frames, seed)
    exact = np.linalg.norm(as_matrix(bases, 30), 2) ** 2
    assert exact * (1 - 1e-12) <= sc.largest_curvature(bases) < 1.15 * exact


@pytest.mark.parametrize("prior", PRIORS)
def test_a_code_depends_on_neither_the_other_clips_nor_the_cores(prior):
    clips, bases = 3 * np.random.default_rng(0).normal(size=(40, 20, 3, 3)), sc.random_bases(5, 3)
    with threadpool_limits(1):
        together = sc.infer(clips, bases, prior, max_iter=10)
    with threadpool_limits(3):
        np.testing.assert_array_equal(sc.infer(clips, bases, prior, max_iter=10), together)
    alone = sc.infer(clips[33:34], bases, prior, max_iter=10)
    np.testing.assert_allclose(alone, together[33:34], atol=1e-9)


@pytest.mark.parametrize("units", [1e-8, 1e8])
def test_the_lasso_scales_with_its_data(problem, units):
    clips, bases = problem
    scaled = sc.infer((units * clips).astype(np.float32), bases, "l1", 2 * units)
    np.testing.assert_allclose(scaled / units, sc.infer(clips, bases, "l1", 2.0), atol=0.02)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("dtype", "result"), [("f4", "f4"), ("f8", "f8"), ("i2", "f8")])
def test_precision_follows_the_clips_and_inputs_are_kept(problem, prior, method, dtype, result):
    clips, bases, init = problem[0].astype(dtype), problem[1], np.ones((3, 10, 5), result)
    for array in (clips, bases, init):
        array.flags.writeable = False
    assert sc.infer(clips, bases, prior, method=method, init=init).dtype == result


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("method", METHODS)
def test_blank_clips_or_bases_give_an_empty_code(problem, prior, method):
    clips, bases = problem
    assert not sc.infer(0 * clips, bases, prior, method=method).any()
    assert not sc.infer(clips, 0 * bases, prior, method=method).any()


@pytest.mark.parametrize("prior", PRIORS)
def test_running_long_past_convergence_is_harmless(problem, prior):
    clips, bases = problem[0].astype(np.float32), problem[1]
    history = sc.inference_history(clips, bases, prior, max_iter=2000).total
    assert history[-1] == pytest.approx(history[300], rel=1e-5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": "laplace"}, "prior must be"),
        ({"sparsity": -1}, "sparsity"),
        ({"sigma": 0}, "sigma"),
        ({"max_iter": 0}, "max_iter"),
        ({"method": "newton"}, "method"),
        ({"init": np.zeros((3, 8, 5))}, r"init must be \(3, 10, 5\)"),
    ],
)
def test_bad_options_are_named(problem, options, message):
    with pytest.raises(ValueError, match=message):
        sc.infer(*problem, **options)
