import tracemalloc

import numpy as np
import pytest
from scipy.linalg import subspace_angles
from scipy.optimize import approx_fprime
from threadpoolctl import threadpool_limits

from facelab.autoencoder import gradients, linear_autoencoder, sparse_autoencoder, top_k
from facelab.pca import pca


def planted(seed, n_features=64, dimensions=32, k=3, n=10_000):
    rng = np.random.default_rng(100 + seed)
    D = rng.normal(size=(n_features, dimensions))
    D /= np.linalg.norm(D, axis=1, keepdims=True)
    which = rng.random((n, n_features)).argsort(axis=1)[:, :k]
    return np.sum(rng.uniform(0.5, 1.5, (n, k, 1)) * D[which], axis=1).astype(np.float32), D


def recovered(fit, D):
    return np.mean((D @ fit.decoder.T).max(axis=1) > 0.95)


def test_top_k_keeps_at_most_k_and_gives_a_tie_to_the_first():
    Z = np.random.default_rng(0).integers(-3, 4, (200, 7)).astype(float)
    for k in 1, 3, 7:
        rank = np.argsort(-Z, kind="stable").argsort()
        np.testing.assert_array_equal(top_k(Z, k), np.where((rank < k) & (Z > 0), Z, 0))
    with pytest.raises(ValueError, match="only 7 features"):
        top_k(Z, 8)


def test_top_k_works_along_the_last_axis_of_any_shape():
    Z = np.random.default_rng(0).integers(-3, 4, (3, 4, 5, 7))
    rows = top_k(Z.reshape(-1, 7), 2)
    np.testing.assert_array_equal(top_k(Z, 2), rows.reshape(Z.shape))
    np.testing.assert_array_equal(top_k(Z[0, 0, 0].tolist(), 2), rows[0])


@pytest.mark.parametrize("k", [2, None])
def test_gradients_match_finite_differences(k):
    rng = np.random.default_rng(0)
    X, *weights = (rng.normal(size=shape) for shape in [(9, 4), (4, 6), 6, (6, 4), 4])

    def forward(E, b, D, c):
        A = top_k(X @ E + b, k) if k else X @ E + b
        return A, X - A @ D - c

    def loss(flat, i):
        changed = [*weights[:i], flat.reshape(weights[i].shape), *weights[i + 1 :]]
        return np.sum(forward(*changed)[1] ** 2) / (2 * len(X))

    A, R = forward(*weights)
    for i, found in enumerate(gradients(X, A, R, weights[2], A > 0 if k else True)):
        expected = approx_fprime(weights[i].ravel(), loss, 1e-7, i)
        np.testing.assert_allclose(found.ravel(), expected, atol=1e-4)


@pytest.mark.parametrize("n_faces", [30, 400])
def test_the_linear_model_spans_the_eigenfaces(orl, n_faces):
    X = orl.shrink(8).data[:n_faces]
    fit, exact = linear_autoencoder(X, 5), pca(X, 5)
    assert np.degrees(subspace_angles(fit.decoder.T, exact.components.T)).max() < 2
    assert fit.explained(X) == pytest.approx(exact.explained.sum(), abs=1e-3)


@pytest.mark.parametrize(("n_features", "seed"), [(64, 0), (64, 1), (64, 2), (96, 3), (128, 4)])
def test_planted_features_come_back(n_features, seed):
    X, D = planted(seed)
    assert recovered(sparse_autoencoder(X, n_features, 3, seed), D) >= 0.95


def test_close_features_in_a_plane_are_not_taken_for_repeats():
    rng = np.random.default_rng(0)
    angles = rng.integers(24, size=3000) * np.pi / 12
    X = np.column_stack([np.cos(angles), np.sin(angles)]) * rng.uniform(0.5, 1.5, (3000, 1))
    assert sparse_autoencoder(X, 24, 1).explained(X) > 0.95


def test_without_revival_features_die_and_are_reported():
    X, D = planted(0)
    fit = sparse_autoencoder(X, 64, 3, revive=False)
    codes = fit.encode(X)
    assert fit.revived == 0 and recovered(fit, D) < 0.95
    assert len(fit.dead) and np.array_equal(fit.dead, np.flatnonzero(~codes.any(axis=0)))
    np.testing.assert_allclose(fit.usage, np.mean(codes > 0, axis=0), atol=1e-3)
    np.testing.assert_allclose(np.linalg.norm(fit.decoder, axis=1), 1, atol=1e-5)
    assert fit.history[-50:].mean() == pytest.approx(1 - fit.explained(X), rel=0.1)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-8,
        lambda X: X * 1e8,
        lambda X: X + 1e4,
        lambda X: X.astype(float) + 1e8,
        lambda X: np.rint(128 + 40 * X).astype(np.uint8),
        lambda X: np.c_[X, np.full(len(X), 7, X.dtype)],
    ],
)
def test_units_and_offsets_do_not_matter(change):
    X, D = planted(0, n_features=16, dimensions=12, k=2, n=2000)
    fit = sparse_autoencoder(change(X), 20, 2, n_steps=800)
    assert np.mean((D @ fit.decoder[:, :12].T).max(axis=1) > 0.95) == 1
    assert fit.explained(change(X)) > 0.9


@pytest.mark.parametrize("shape", [(2, 1), (2, 5), (10, 300)])
def test_a_few_samples_are_learned_by_heart(shape):
    X = np.random.default_rng(0).normal(size=shape)
    assert sparse_autoencoder(X, 16, 2, n_steps=500).explained(X) > 0.99
    assert linear_autoencoder(X, 16, n_steps=500).explained(X) > 0.99


X = np.random.default_rng(0).normal(size=(20, 4))
FIT = sparse_autoencoder(X, 6, 2, n_steps=1)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: sparse_autoencoder(X, 3, 4), "only 3 features"),
        (lambda: sparse_autoencoder(X, 3, 0), "k must be at least 1"),
        (lambda: sparse_autoencoder(X[:1], 3, 1), "all the same"),
        (lambda: sparse_autoencoder(X[None], 3, 1), "samples × dimensions"),
        (lambda: linear_autoencoder(X, 2.5), "whole number"),
        (lambda: linear_autoencoder(X, 2, rate=0), "positive"),
        (lambda: FIT.encode(X.T), "20 dimensions, but the fit has 4"),
        (lambda: FIT.decode(X), "4 features, but the fit has 6"),
        (lambda: FIT.explained(FIT.mean[None]), "no variance"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        call()


@pytest.mark.parametrize("degrees", [(10, 75, 150, 215, 300), (0, 120, 240)])
@pytest.mark.parametrize("seed", range(2))
def test_no_ray_in_a_plane_is_missed(degrees, seed):
    rng, angles = np.random.default_rng(seed), np.radians(degrees)
    rays = np.column_stack([np.cos(angles), np.sin(angles)])
    X = rng.choice(rays, 600) * rng.uniform(0.5, 1.5, (600, 1)) + rng.normal(0, 0.04, (600, 2))
    seen = {}
    fit = sparse_autoencoder(X, len(rays), 1, seed, n_steps=1000, callback=seen.__setitem__)
    assert recovered(fit, rays) == 1
    np.testing.assert_array_equal(seen[1000], fit.decoder)


def test_top_k_refuses_nan():
    with pytest.raises(ValueError, match="NaN"):
        top_k([1, np.nan, 2], 1)


def test_explained_needs_less_memory_than_the_data():
    X = np.random.default_rng(0).standard_normal((400_000, 64), np.float32)
    fit = sparse_autoencoder(X[:500], 128, 4, n_steps=1)
    tracemalloc.start()
    with threadpool_limits(1):
        fit.explained(X)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < X.nbytes
