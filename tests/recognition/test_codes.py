import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from facelab.ica import amari_distance, kurtosis
from facelab.recognition import (
    ArchitectureI,
    ArchitectureII,
    Eigenfaces,
    Fisherfaces,
    NMFFaces,
    Recogniser,
    combine,
    cosine,
    discriminability,
)

LINEAR = [Eigenfaces, ArchitectureI, ArchitectureII]
CODES = [*LINEAR, NMFFaces]


@pytest.fixture(scope="module")
def small(orl):
    return orl.shrink(4).select(orl.labels <= 12).split(5)


@parametrize_with_checks(
    [*(code() for code in CODES), Eigenfaces(whiten=True), Fisherfaces(), Recogniser()]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.slow
@pytest.mark.parametrize("code", CODES)
def test_every_code_recognises_85_percent_of_orl(code, orl):
    train, test = orl.split(5)
    assert Recogniser(code(40)).fit(train.data, train.labels).score(test.data, test.labels) >= 0.85


@pytest.mark.parametrize("whiten", [False, True])
def test_eigenfaces_agree_with_scikit_learn(small, whiten):
    train, test = (part.data.astype(float) for part in small)
    ours, peer = Eigenfaces(8, whiten), PCA(8, whiten=whiten, svd_solver="full")
    codes = ours.fit(train).transform(test)
    assert_allclose(codes, peer.fit(train).transform(test), atol=1e-9)
    assert_allclose(ours.inverse_transform(codes), peer.inverse_transform(codes), atol=1e-9)


@pytest.mark.parametrize("options", [{}, {"method": "blocks", "schedule": [(1e-3, 5)]}])
def test_architectures_follow_the_papers_formulas(small, options):
    train, test = (part.data.astype(float) for part in small)
    peer = PCA(8, svd_solver="full").fit(train)
    P, R = peer.components_.T, peer.transform(test)
    one, two = ArchitectureI(8, **options).fit(train), ArchitectureII(8, **options).fit(train)
    assert_allclose(one.transform(test) @ one.unmixing_, R, atol=1e-8)
    assert_allclose(one.components_, one.unmixing_ @ P.T, atol=1e-8)
    assert_allclose(two.transform(test), R @ two.unmixing_.T, atol=1e-8)
    for code in (one, two):
        rebuilt = code.inverse_transform(code.transform(test))
        assert_allclose(rebuilt, peer.inverse_transform(R), atol=1e-8)


def test_each_architecture_finds_what_was_planted_for_it():
    rng = np.random.default_rng(0)
    sparse, dense = rng.laplace(size=(4, 3000)), rng.normal(size=(30, 4))
    one = ArchitectureI(4).fit(dense @ sparse)
    assert amari_distance(one.filters_, sparse.T) < 0.03
    two = ArchitectureII(4).fit((dense @ sparse).T)
    assert amari_distance(two.filters_, dense) < 0.03


def test_on_faces_one_has_sparse_bases_and_two_a_sparse_code(orl):
    data = orl.shrink(4).data
    eigen, one, two = (code(30).fit(data) for code in LINEAR)
    assert kurtosis(one.components_).mean() > 3 * abs(kurtosis(eigen.components_).mean())
    assert kurtosis(two.transform(data).T).mean() > 3 * abs(
        kurtosis(eigen.transform(data).T).mean()
    )


def test_nmf_recovers_planted_parts_at_unit_length():
    parts = np.kron(np.diag([1.0, 5, 25]), np.ones(4))
    weights = np.vstack([np.eye(3), np.random.default_rng(0).random((20, 3))])
    code = NMFFaces(3, max_iter=300).fit(weights @ parts)
    assert_allclose(code.components_, np.kron(np.eye(3)[::-1], np.full(4, 0.5)), atol=0.02)
    assert_allclose(code.inverse_transform(code.transform(parts)), parts, atol=0.05)
    assert not code.transform(np.zeros((1, 12))).any()


@pytest.mark.parametrize("code", CODES)
def test_a_probes_code_does_not_depend_on_the_other_probes(code, small):
    train, test = small
    fitted = code(8).fit(train.data)
    alone = fitted.transform(test.data[:1])
    crowd = fitted.transform(np.vstack([test.data[:1], 1000 * test.data[1:]]))
    assert_allclose(alone, crowd[:1], atol=1e-4 * np.abs(alone).max())
    assert alone.any()
    assert fitted.basis_images(train.shape).shape == (8, 28, 23)


@pytest.mark.parametrize("code", CODES)
@pytest.mark.parametrize(("unit", "dtype"), [(255, "d"), (1e-12, "f"), (1e12, "f")])
def test_units_and_offset_do_not_change_the_match(code, unit, dtype, small):
    def cosines(move):
        train, test = (move(part.data.astype(float)) for part in small)
        fitted = code(6).fit(train)
        return cosine(fitted.transform(test), fitted.transform(train))

    offset = 0 if code is NMFFaces else 7
    moved = cosines(lambda data: (unit * (data + offset)).astype(dtype))
    assert_allclose(moved, cosines(lambda data: data), atol=5e-3)


@pytest.mark.parametrize("code", CODES)
def test_too_many_components_are_refused_with_the_number_that_works(code, small):
    data = small[0].data[:6]
    most = 6 if code is NMFFaces else 5
    with pytest.raises(ValueError, match=f"n_components to {most} or less"):
        code(most + 1).fit(data)
    assert code().fit(data).n_components_ == code(most).fit(data).n_components_ == most


@pytest.mark.parametrize("code", CODES)
def test_repeated_images_add_no_components(code, small):
    with pytest.raises(ValueError, match=r"only 3 directions|=4 different images"):
        code(5).fit(np.tile(small[0].data[:4], (3, 1)))


def test_mistakes_are_named(small):
    train, _ = small
    with pytest.raises(ValueError, match=r"faces\.data"):
        Eigenfaces(3).fit(train.images)
    with pytest.raises(ValueError, match="more pixels than components"):
        ArchitectureI(5).fit(train.data[:, :5])
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        ArchitectureII(8, max_iter=1).fit(train.data)


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_recogniser_agrees_with_scikit_learns_neighbours(small, metric):
    train, test = small
    ours = Recogniser(Eigenfaces(3), metric).fit(train.data, train.labels)
    peer = make_pipeline(Eigenfaces(3), KNeighborsClassifier(1, metric=metric))
    expected = peer.fit(train.data, train.labels).predict(test.data)
    assert np.array_equal(ours.predict(test.data), expected)


def test_combining_averages_the_cosines(small):
    train, test = small
    parts = ArchitectureI(8), ArchitectureII(8)
    one, two, both = (
        Recogniser(code).fit(train.data, train.labels).similarities(test.data)
        for code in (*parts, combine(*parts))
    )
    assert_allclose(both, (one + two) / 2, atol=1e-5)


@pytest.mark.parametrize("code", CODES)
def test_grid_search_over_a_pipeline_with_selection(code, small):
    train, _ = small
    selected = make_pipeline(code(10), SelectKBest(discriminability))
    search = GridSearchCV(Recogniser(selected), {"code__selectkbest__k": [1, 8]}, cv=2)
    assert search.fit(train.data, train.labels).best_params_ == {"code__selectkbest__k": 8}
    assert search.best_score_ > 0.7
