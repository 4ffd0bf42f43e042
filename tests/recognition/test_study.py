from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from facelab.data import Faces
from facelab.recognition import (
    ArchitectureI,
    ArchitectureII,
    Eigenfaces,
    Recogniser,
    combine,
    compare_codes,
    side_light,
    standard_codes,
)
from facelab.recognition.intervals import difference_interval, share_interval

PLAIN = {"Plain": np.asarray}


@pytest.fixture(scope="module")
def faces(orl):
    return orl.shrink(4).select(orl.labels <= 10)


def test_a_study_agrees_with_recognisers_fitted_to_each_gallery(faces):
    codes = {"I": ArchitectureI(6), "II": ArchitectureII(6), "Both": ("I", "II")}
    study = compare_codes(faces, codes, {**PLAIN, "Lit": side_light}, n_splits=2)
    lit = side_light(faces.images).reshape(len(faces), -1)
    accuracies = []
    for split, probes in enumerate(study.is_probe):
        gallery = faces.select(~probes)
        recogniser = Recogniser(combine(codes["I"], codes["II"])).fit(gallery.data, gallery.labels)
        guesses = recogniser.predict(lit[probes])
        wrong = guesses != faces.labels[probes]
        failed, mistaken_for = study.failures("Both", "Lit", split).T
        assert_array_equal(failed, np.flatnonzero(probes)[wrong])
        assert_array_equal(faces.labels[mistaken_for], guesses[wrong])
        accuracies.append(1 - wrong.mean())
    accuracy = study.accuracy("Both", "Lit")
    assert accuracy.low < accuracy.value == pytest.approx(np.mean(accuracies))
    assert_allclose(study.cumulative_match("Both", "Lit")[[0, -1]], [accuracy.value, 1])
    gap = study.difference("Both", "I", "Lit")
    assert gap.value == pytest.approx(accuracy.value - study.accuracy("I", "Lit").value)
    assert str(gap) in study.table(against="I")
    assert not np.array_equal(*study.is_probe)


def test_a_small_uneven_folder_works_with_the_defaults(faces):
    chosen = [0, 1, 2, 3, 4, 10, 11, 20, 30, 31, 32]
    names = np.repeat(["anna", "ben", "carl", "dora"], [5, 2, 1, 3])
    study = compare_codes(Faces(faces.images[chosen], names), n_splits=2)
    assert study.codes == tuple(standard_codes())
    assert study.people.tolist() == ["anna", "ben", "dora"]
    assert "not tested: carl" in repr(study)
    assert study.accuracy("PCA").low < 0.5
    assert study.difference("PCA", "Pixels").high > 0.3


def test_copies_of_an_image_cannot_leak_into_the_gallery():
    noise = np.random.default_rng(0).random((40, 6, 6))
    tripled = Faces(np.tile(noise, (3, 1, 1)), np.tile(np.arange(40) // 4, 3))
    study = compare_codes(tripled, {"Pixels": FunctionTransformer()}, PLAIN)
    assert study.n_repeats == 80
    assert study.accuracy("Pixels").value < 0.3


def test_impossible_studies_are_named(faces):
    codes = {"PCA": Eigenfaces(2)}
    with pytest.raises(ValueError, match="two people with at least 2"):
        compare_codes(faces.select(range(11)), codes)
    with pytest.raises(ValueError, match="3 has only 2"):
        compare_codes(faces.select(range(22)), codes, n_train=5)
    with pytest.raises(ValueError, match="same picture"):
        compare_codes(Faces(faces.images[[0, 0]], np.array(["anna", "ben"])), codes)
    with pytest.raises(ValueError, match="Each part of 'Both'"):
        compare_codes(faces, {**codes, "Both": ("PCA", "ICA")})


def test_with_no_spread_the_interval_is_wilsons():
    peer = stats.binomtest(30, 30).proportion_ci(method="wilson")
    assert_allclose(share_interval(np.ones((3, 100_000)), 30)[1:], peer, rtol=1e-4)


def test_more_splits_of_the_same_people_do_not_close_the_interval():
    people = np.random.default_rng(0).normal(0, 0.1, 40)
    peer = stats.ttest_1samp(people, 0).confidence_interval()
    assert_allclose(difference_interval(np.tile(people, (500, 1)), 1e9)[1:], peer)


@pytest.mark.slow
def test_intervals_cover_the_truth_for_new_people():
    rng = np.random.default_rng(0)
    codes = {
        "All": FunctionTransformer(lambda X: X - 0.5),
        "Half": FunctionTransformer(lambda X: X[:, :4] - 0.5),
    }
    estimates = []
    for _ in range(200):
        people = rng.normal(size=(12, 1, 8))
        spread = rng.uniform(0.2, 0.9, size=(12, 1, 1))
        images = (people + spread * rng.normal(size=(12, 6, 8))).reshape(72, 2, 4)
        study = compare_codes(
            Faces(0.5 + images / 20, np.arange(72) // 6), codes, PLAIN, n_splits=5
        )
        estimates.append([study.accuracy("All"), study.difference("All", "Half")])
    value, low, high = np.transpose(estimates, (2, 0, 1))
    truth = value.mean(axis=0)
    coverage = np.mean((low < truth) & (truth < high), axis=0)
    assert np.all(coverage > 0.92)
    assert np.all((high - low).mean(axis=0) < 6 * value.std(axis=0))


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_a_code_combined_with_itself_is_that_code_under_either_metric(faces, metric):
    codes = {"PCA": Eigenfaces(10), "Twice": ("PCA", "PCA")}
    study = compare_codes(faces, codes, n_splits=2, metric=metric)
    assert_array_equal(study.matches[0], study.matches[1])
    assert f"By {metric}" in study.table() and f"By {metric}" in study.table(against="PCA")
    gallery, probes = faces.split(5)
    nested = make_pipeline(combine(Eigenfaces(10), Eigenfaces(10)))
    once, twice = (Recogniser(code, metric).fit(gallery) for code in (Eigenfaces(10), nested))
    order_once, order_twice = (who.similarities(probes).argsort() for who in (once, twice))
    assert np.mean(order_once == order_twice) > 0.99


def test_combined_codes_count_equally_in_any_units(faces):
    gallery, probes = faces.split(5)
    similarities = []
    for gain in 1, 1000:
        second = make_pipeline(
            Eigenfaces(5, whiten=True), FunctionTransformer(partial(np.multiply, gain))
        )
        who = Recogniser(combine(Eigenfaces(10), second), "euclidean").fit(gallery)
        similarities.append(who.similarities(probes))
    assert_allclose(*similarities, rtol=1e-4)


def test_a_combination_names_its_features(faces):
    names = combine(Eigenfaces(2), ArchitectureI(2)).fit(faces.data).get_feature_names_out()
    assert names[0] == "code1__eigenfaces0" and len(names) == 4


def test_a_frozen_code_is_not_fitted_again(faces, orl, monkeypatch):
    fitted = Eigenfaces(10).fit(orl.shrink(4)[200:])
    monkeypatch.setattr(Eigenfaces, "fit", lambda *_: pytest.fail("It was fitted again"))
    study = compare_codes(faces, {"Theirs": FrozenEstimator(fitted)}, PLAIN, n_splits=2)
    assert study.accuracy("Theirs").value > 0.8


def test_a_combinations_weights_are_kept(faces):
    weighted = combine(Eigenfaces(2), Eigenfaces(10)).set_params(transformer_weights={"code2": 0})
    study = compare_codes(faces, {"First": Eigenfaces(2), "Weighted": weighted}, PLAIN, n_splits=1)
    assert np.mean(study.matches[0] == study.matches[1]) > 0.97


def test_repeated_probes_count_once_in_either_precision(faces):
    gallery, rest = faces.split(5)
    probes = rest + rest + Faces(gallery.images.astype(float), gallery.labels)
    study = compare_codes(gallery, {"PCA": Eigenfaces(10)}, probes={"All": probes})
    assert study.is_probe.sum() == len(rest)
