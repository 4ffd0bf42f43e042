import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.linalg import sqrtm
from sklearn.decomposition import PCA

from facelab.pca import centre, covariance, pca, sphere, sphering_matrix


def correlated(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(rows, rows)) @ rng.normal(size=(rows, columns)) + 3


@pytest.mark.parametrize("shape", [(12, 50), (50, 12), (12, 12)])
def test_pca_agrees_with_scikit_learn(shape):
    data = correlated(*shape)
    fit, peer = pca(data, 6), PCA(6, svd_solver="full").fit(data)
    assert_allclose(fit.components, peer.components_, atol=1e-10)
    assert_allclose(fit.coefficients, peer.transform(data), atol=1e-9)
    assert_allclose(fit.variances, peer.explained_variance_)
    assert_allclose(fit.explained, peer.explained_variance_ratio_)


@given(st.integers(2, 12), st.integers(1, 12), st.integers(0, 99))
def test_all_components_are_orthonormal_and_rebuild_the_data(n, pixels, seed):
    data = np.random.default_rng(seed).random((n, pixels))
    fit = pca(data)
    assert_allclose(fit.components @ fit.components.T, np.eye(min(n - 1, pixels)), atol=1e-8)
    assert_allclose(fit.mean + fit.coefficients @ fit.components, data, atol=1e-8)


def test_float32_faces_keep_every_real_component(orl):
    fit = pca(orl.shrink(4).data)
    assert fit.components.shape == (399, 644)
    assert fit.components.dtype == fit.coefficients.dtype == np.float32


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("offset", [0, 1000])
def test_rounding_is_not_mistaken_for_a_component(dtype, offset):
    rng = np.random.default_rng(0)
    data = (rng.random((20, 3)) @ rng.random((3, 40)) + offset).astype(dtype)
    assert len(pca(data).components) == 3
    with pytest.raises(ValueError, match=r"only 3 directions.*n_components to 3"):
        pca(data, 4)
    with pytest.raises(ValueError, match=r"rank-deficient.*only 3 directions"):
        sphere(data)


@pytest.mark.parametrize("data", [np.ones((1, 5)), np.zeros((4, 5)), np.full((7, 5), 0.1)])
def test_images_that_do_not_differ_are_refused(data):
    with pytest.raises(ValueError, match="only 0 directions"):
        pca(data)


def test_centre_and_covariance():
    X = correlated(3, 40)
    assert_allclose(centre(X).mean(axis=1), 0, atol=1e-12)
    assert_allclose(covariance(X), np.cov(X))


def test_sphering_matrix_is_twice_the_symmetric_inverse_root():
    X = correlated(5, 200)
    assert_allclose(sphering_matrix(X), 2 * np.linalg.inv(sqrtm(np.cov(X))), atol=1e-9)


@given(st.lists(st.integers(-12, 12), min_size=3, max_size=3))
def test_each_signal_may_have_its_own_units(powers):
    X = correlated(3, 100) * 10.0 ** np.array(powers)[:, None]
    assert_allclose(np.cov(sphere(X)), 4 * np.eye(3), atol=1e-8)


def test_sphering_names_what_is_wrong():
    X = correlated(3, 40)
    with pytest.raises(ValueError, match="Transpose"):
        sphere(X.T)
    X[1] = 0.1
    with pytest.raises(ValueError, match="signal 1 is constant"):
        sphere(X)


def test_masked_data_are_refused_and_nullable_tables_are_read():
    data = np.random.default_rng(0).integers(9, size=(20, 3))
    for form in np.ma.array, list:
        with pytest.raises(ValueError, match="masked"):
            pca(form(np.ma.masked_equal(data, 0)))
    table = pytest.importorskip("pandas").DataFrame(data).convert_dtypes()
    for same in table, np.ma.masked_equal(data, -999):
        np.testing.assert_allclose(pca(same).components, pca(data).components)
    table.iloc[2, 1] = None
    with pytest.raises(ValueError, match=r"NaN.*\(2, 1\)"):
        pca(table)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("wide", [True, False])
def test_a_few_components_of_a_large_matrix_are_those_of_the_exact_method(orl, dtype, wide):
    data = orl.shrink(4).data.astype(dtype)
    data = data if wide else data.T
    few, every = pca(data, 10), pca(data)
    np.testing.assert_allclose(few.variances, every.variances[:10], rtol=1e-5)
    np.testing.assert_allclose(few.explained, every.explained[:10], rtol=1e-4)
    np.testing.assert_allclose(few.components, every.components[:10], atol=1e-3)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_large_matrix_of_low_rank_is_not_given_false_components(dtype):
    rng = np.random.default_rng(0)
    data = (rng.random((400, 5)) @ rng.random((5, 500))).astype(dtype)
    assert len(pca(data, 8, at_most=True).variances) == 5
    with pytest.raises(ValueError, match="only 5 directions"):
        pca(data, 8)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("shape", [(900, 1200), (1200, 900), (300, 400)])
def test_components_of_a_flat_spectrum_are_exact(shape, dtype):
    data = np.random.default_rng(0).normal(size=shape).astype(dtype)
    exact = np.linalg.svd(data - data.mean(axis=0, dtype=float), full_matrices=False).Vh[:10]
    assert np.abs(np.vecdot(pca(data, 10).components, exact)).min() > 0.9999


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_faint_components_of_a_large_matrix_are_found_and_no_false_ones(dtype):
    rng = np.random.default_rng(0)
    directions = np.linalg.qr(rng.normal(size=(1000, 3))).Q.T
    data = (rng.normal(size=(900, 3)) * [1, 1e-2, 1e-4] @ directions).astype(dtype)
    fit = pca(data, 8, at_most=True)
    assert len(fit.components) == 3
    assert np.abs(np.vecdot(fit.components, directions)).min() > 0.999


def test_new_images_are_coded_as_scikit_learn_codes_them():
    data, new = correlated(12, 50), correlated(3, 50, seed=1)
    expected = PCA(4).fit(data).transform(new)
    assert_allclose(pca(data, 4).transform(new), expected, atol=1e-9)
    assert_allclose(pca(data.T, 4, axis=1).transform(new.T, axis=1), expected, atol=1e-9)
    with pytest.raises(ValueError, match="3 pixels, but the fit had 50"):
        pca(data, 4).transform(new.T)


def test_samples_may_be_rows_throughout():
    X = correlated(3, 40)
    for function in centre, sphere:
        assert_allclose(function(X.T, axis=0), function(X).T)
    for function in covariance, sphering_matrix:
        assert_allclose(function(X.T, axis=0), function(X))
