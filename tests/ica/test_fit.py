import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from facelab.data import make_sounds
from facelab.ica import amari_distance, infomax, log_likelihood, sweep
from facelab.pca import sphere

SHORT = [(2e-3, 30), (2e-4, 10)]
METHODS = [{"method": "lbfgs"}, {"method": "blocks", "schedule": SHORT}]


def planted(n=4, samples=3000, seed=0):
    rng = np.random.default_rng(seed)
    A = rng.normal(size=(n, n))
    return A @ rng.laplace(size=(n, samples)) + 5, A


def largest_gradient(fit, X):
    X = X.astype(float)
    U = fit.unmixing @ (X - X.mean(axis=1, keepdims=True))
    return np.abs(np.tanh(U / 2) @ U.T / U.shape[1] - np.eye(len(U))).max()


def test_block_rule_reproduces_the_original_matlab(reference_data):
    reference = np.load(reference_data / "infomax_reference.npz")
    fit = infomax(reference["mixtures"], method="blocks", shuffle=reference["permutation"])
    assert_allclose(fit.unmixing, reference["unmixing"], rtol=0, atol=1e-9)
    assert fit.n_iter == 1600


@pytest.mark.parametrize("options", METHODS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_planted_sources_are_recovered(options, dtype):
    X, A = planted()
    X = X.astype(dtype)
    X.flags.writeable = False
    fit = infomax(X, **options)
    assert amari_distance(fit.unmixing, A) < 0.03 < 0.2 < amari_distance(fit.sphering, A)
    assert fit.unmixing.dtype == fit.sources.dtype == dtype
    assert_allclose(fit.sources, fit.unmixing @ (X - fit.mean), atol=1e-3)
    assert_allclose(fit.mixing @ fit.sources + fit.mean, X, atol=1e-3)


@given(st.integers(1, 6), st.integers(7, 400), st.integers(0, 99), st.sampled_from("fd"))
def test_lbfgs_climbs_to_a_stationary_point(n, samples, seed, dtype):
    X = planted(n, samples, seed)[0].astype(dtype)
    fit = infomax(X, seed=seed)
    assert fit.converged
    assert largest_gradient(fit, X) < (1e-4 if dtype == "d" else 2e-4)
    assert np.all(np.diff(fit.history.log_likelihood) > -1e-5)


def test_both_methods_and_picard_find_the_same_maximum():
    picard = pytest.importorskip("picard")
    X, _ = planted()
    fit = infomax(X, tol=1e-12)
    assert largest_gradient(fit, X) < 1e-11
    logistic = picard.densities.Tanh({"alpha": 0.5})
    K, W, _ = picard.picard(X, logistic, ortho=False, extended=False, tol=1e-8, random_state=0)
    assert amari_distance(W @ K, fit.mixing) < 1e-6
    blocks = infomax(X, "blocks", tol=0.002, schedule=[*SHORT, (2e-5, 50)])
    assert blocks.converged
    assert 0 < fit.history.log_likelihood[-1] - blocks.history.log_likelihood[-1] < 1e-4


@pytest.mark.parametrize("options", METHODS)
@pytest.mark.parametrize(
    ("unit", "dtype"), [(1e-100, "d"), (1e100, "d"), (1e-25, "f"), (255, "f"), (1e25, "f")]
)
def test_units_and_offset_do_not_matter(options, unit, dtype):
    X, _ = planted(samples=500)
    moved = (unit * (X + 100)).astype(dtype)
    assert_allclose(infomax(moved, **options).sources, infomax(X, **options).sources, atol=0.01)


def test_fewer_samples_than_a_block_still_learn():
    X, _ = planted(2, 30)
    fit = infomax(X, "blocks", schedule=[(0.01, 500)])
    assert largest_gradient(fit, X) < 1e-4


def test_history_and_callback_describe_each_sweep():
    X, _ = planted(samples=120)
    seen = {}
    schedule = [(0.002, 2), (0.001, 1)]
    fit = infomax(X, "blocks", schedule=schedule, shuffle=False, callback=seen.__setitem__)
    Z, Ws = sphere(X), [np.eye(4)]
    for rate in (0.002, 0.002, 0.001):
        Ws.append(sweep(Ws[-1], Z, rate))
    steps = np.diff(Ws, axis=0).reshape(3, -1)
    directions = steps / np.linalg.norm(steps, axis=1, keepdims=True)
    turns = np.degrees(np.arccos(np.sum(directions[1:] * directions[:-1], axis=1)))
    assert_allclose([seen[k] for k in range(4)], Ws @ fit.sphering)
    assert_allclose(fit.history.change, [0, *np.sum(steps**2, axis=1)])
    assert_allclose(fit.history.angle, [0, 0, *turns])
    assert_allclose(fit.history.log_likelihood, [log_likelihood(W, Z) for W in Ws])
    assert_array_equal(fit.history.rate, [0, 0.002, 0.002, 0.001])
    assert fit.history.gradient[-1] == pytest.approx(largest_gradient(fit, X))


@pytest.mark.parametrize("options", METHODS)
def test_the_seed_decides_and_max_iter_stops(options):
    X, _ = planted(samples=300)
    first, again, other = (infomax(X, seed=s, max_iter=2, **options) for s in (0, 0, 1))
    assert_array_equal(first.unmixing, again.unmixing)
    assert not np.allclose(first.unmixing, other.unmixing)
    assert (first.n_iter, first.converged) == (2, False)


def test_a_finished_fit_needs_no_more_steps():
    X, _ = planted()
    fit = infomax(X, init=infomax(X).weights)
    assert (fit.n_iter, fit.converged) == (0, True)


def test_a_tolerance_beyond_float32_is_reported_as_missed():
    X, A = planted()
    fit = infomax(X.astype(np.float32), tol=1e-12, max_iter=200)
    assert not fit.converged
    assert amari_distance(fit.unmixing, A) < 0.03


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rate", [0.05, 1, 1e6, 1e300])
def test_a_diverging_rate_is_an_error_with_a_mend_that_works(rate, dtype):
    X = planted(samples=500)[0].astype(dtype)
    with pytest.raises(ValueError, match=r"diverged.*too large.*Try 0\.0005"):
        infomax(X, "blocks", schedule=[(rate, 5)])
    assert np.abs(infomax(X, "blocks", schedule=[(0.0005, 5)]).weights).max() < 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "fastica"}, "'lbfgs' or 'blocks'"),
        ({"schedule": SHORT}, "only with method='blocks'"),
        ({"method": "blocks", "schedule": 0.01}, "pairs of"),
        ({"method": "blocks", "schedule": [(0, 5)]}, "learning rate must be"),
        ({"method": "blocks", "shuffle": np.arange(1, 101)}, "permutation of 0 to 99"),
        ({"init": np.ones((4, 4))}, "invertible 4 × 4"),
        ({"max_iter": 0}, "max_iter"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        infomax(planted(samples=100)[0], **options)


@pytest.mark.parametrize("options", METHODS)
def test_bad_data_are_named(options):
    X, _ = planted(samples=100)
    with pytest.raises(ValueError, match="rank-deficient"):
        infomax(np.vstack([X, X[0] - 2 * X[1]]), **options)
    X[1, 7] = np.nan
    with pytest.raises(ValueError, match=r"NaN.*\(1, 7\)"):
        infomax(X, **options)


def test_flat_sources_are_reported_as_not_separated():
    t = np.linspace(0, 8, 2000)
    X = np.array([[1, 0.6], [0.4, 1]]) @ [np.sin(2 * t), np.sign(np.sin(3 * t))]
    with pytest.warns(UserWarning, match="are flat"):
        fit = infomax(X)
    assert not fit.separated and "not separated" in repr(fit)


@pytest.mark.parametrize("seed", range(5))
def test_gaussian_sources_are_reported_as_not_separated(seed):
    with pytest.warns(UserWarning, match="or Gaussian"):
        assert not infomax(np.random.default_rng(seed).normal(size=(3, 5000))).separated


@pytest.mark.parametrize("seed", range(10))
def test_peaked_sources_and_one_gaussian_raise_no_false_alarm(seed):
    rng = np.random.default_rng(seed)
    assert infomax(np.vstack([rng.laplace(size=(3, 300)), rng.normal(size=300)])).separated


@pytest.mark.filterwarnings("ignore:Infomax did not converge")
def test_a_fit_that_is_cut_short_is_not_separated():
    X, A = planted(n=8)
    fit = infomax(X, max_iter=1)
    assert amari_distance(fit.unmixing, A) > 0.2 and not fit.separated


@pytest.mark.parametrize("seed", range(5))
def test_tones_that_fade_together_look_peaked_and_are_still_found_to_be_mixed(seed):
    rng, t = np.random.default_rng(seed), np.arange(20_000)
    tones = np.exp(-(t % 5000) / 800) * np.sin(np.outer(rng.uniform(0.05, 1, 2), t))
    A = rng.normal(size=(2, 2))
    fit = infomax(A @ tones)
    assert amari_distance(fit.unmixing, A) > 0.5
    assert fit.converged and not fit.separated


def test_the_courses_sounds_are_separated_and_new_samples_unmix():
    sounds = make_sounds().signals
    X = np.random.default_rng(0).normal(size=(3, 3)) @ sounds + 5
    fit = infomax(X[:, ::2])
    assert fit.separated
    assert_allclose(fit.transform(X[:, ::2]), fit.sources, atol=1e-9)
    match = np.abs(np.corrcoef(fit.transform(X[:, 1::2]), sounds[:, 1::2])[:3, 3:])
    assert match.max(axis=1).min() > 0.999
