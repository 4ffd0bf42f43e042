import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import eigh
from sklearn.decomposition import PCA
from sklearn.preprocessing import PolynomialFeatures

from facelab.data import load_example_video, load_video
from facelab.sfa import expand, sfa, slowness
from facelab.sparse_coding import sample_clips, tile, whiten

T, DT = np.linspace(0, 2 * np.pi, 5000, retstep=True)
TOY = np.column_stack([np.sin(T) + np.cos(11 * T) ** 2, np.cos(11 * T)])


def walk(seed, signals=3):
    return np.random.default_rng(seed).standard_normal((400, signals)).cumsum(axis=0)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_known_answer(dtype):
    fit = sfa(TOY.astype(dtype), n_features=5, dt=DT)
    np.testing.assert_allclose(fit.features[:, 0], np.sqrt(2) * np.sin(T), atol=2e-3)
    np.testing.assert_allclose(fit.slowness, [1, 121, 229.4, 357.5, 484], rtol=2e-3)
    assert fit.features.dtype == dtype


def test_linear_sfa_unmixes_sinusoids_slowest_first():
    sources = np.sqrt(2) * np.sin(np.outer(T, [2, 7, 19]))
    fit = sfa(sources @ np.random.default_rng(0).random((3, 3)), 3, degree=1, dt=DT)
    np.testing.assert_allclose(fit.features, sources, atol=2e-3)


@given(st.integers(0, 1000), st.sampled_from([1, 2]))
def test_it_solves_the_generalised_eigenproblem(seed, degree):
    X = walk(seed)
    terms = PolynomialFeatures(degree, include_bias=False).fit_transform(X)
    change = np.diff(terms, axis=0)
    expected = eigh(change.T @ change / len(change), np.cov(terms.T, bias=True))[0]
    fit = sfa(X, 3, degree)
    np.testing.assert_allclose(fit.slowness, expected[:3], rtol=1e-6)
    np.testing.assert_allclose(fit.features.T @ fit.features / len(X), np.eye(3), atol=1e-9)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_units_offsets_and_redundant_signals_change_nothing(dtype):
    x, y = TOY.T
    awkward = np.column_stack([1e-12 * x, 1e9 * (y + 50), x - y, np.full_like(x, 0.1), 0 * x])
    fit = sfa(awkward.astype(dtype), 2)
    assert fit.projection.shape[1] == 2
    np.testing.assert_allclose(fit.features, sfa(TOY, 2).features, atol=1e-3)


def test_a_fit_applies_to_new_data():
    fit = sfa(TOY)
    t = np.random.default_rng(0).uniform(0, 100, 50)
    new = np.column_stack([np.sin(t) + np.cos(5 * t) ** 2, np.cos(5 * t)])
    np.testing.assert_allclose(fit.transform(new)[:, 0], np.sqrt(2) * np.sin(t), atol=2e-3)
    np.testing.assert_allclose(fit.transform(TOY[7:8]), fit.features[7:8], atol=1e-10)
    with pytest.raises(ValueError, match="3 signals, but the fit had 2"):
        fit.transform(walk(0))


def test_cuts_between_clips_are_not_change():
    clips = np.random.default_rng(0).permutation(TOY.reshape(100, 50, 2))
    fit = sfa(clips, dt=DT)
    assert fit.features.shape == fit.transform(clips).shape == (100, 50, 1)
    assert fit.slowness[0] == pytest.approx(1, rel=1e-2)


def test_n_components_keeps_the_principal_ones():
    X = walk(0, signals=8) * np.arange(1, 9)
    expected = sfa(PCA(3).fit_transform(X), 2)
    np.testing.assert_allclose(sfa(X, 2, n_components=3).features, expected.features, atol=1e-7)


def test_slowness_of_a_sinusoid_is_its_squared_frequency():
    assert slowness(5 + 3 * np.sin(4 * T)[:, None], DT) == pytest.approx([16], rel=1e-3)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        (TOY.T, {}, "at least 3 time steps"),
        (walk(0).T, {}, "time × signals"),
        (T, {}, "2-D"),
        (np.full((50, 2), 0.1), {}, "constant"),
        (TOY, {"n_features": 6}, "only 5 independent"),
        (TOY, {"degree": 3}, "1 or 2"),
        (walk(0, signals=100), {}, "limit is 3,000"),
    ],
)
def test_bad_input_is_explained(X, options, message):
    with pytest.raises(ValueError, match=message):
        sfa(X, **options)


def test_slowness_does_not_overflow():
    Y = np.random.default_rng(0).random((50, 2), np.float32)
    np.testing.assert_allclose(slowness(Y * np.float32(1e20)), slowness(Y), rtol=1e-5)


def test_a_video_is_not_taken_for_clips():
    film = load_video()
    for video in film, whiten(film), load_example_video("realshort"):
        with pytest.raises(ValueError, match="looks like a video"):
            sfa(video, n_components=5)
        for clips in sample_clips(video, 30, length=20), tile(video, 10):
            assert sfa(clips.reshape(*clips.shape[:2], -1), n_components=5).features.ndim == 3
    assert sfa(list(film), n_components=5).features.ndim == 3


def test_short_clips_have_fewer_steps_than_samples():
    with pytest.raises(ValueError, match="only 200 steps"):
        sfa(np.random.default_rng(0).standard_normal((100, 3, 20)))


def test_expand_neither_wraps_round_nor_takes_another_degree():
    assert expand(np.array([[200]], np.uint8), 2).tolist() == [[200, 40_000]]
    with pytest.raises(ValueError, match="1 or 2"):
        expand(TOY, 3)
