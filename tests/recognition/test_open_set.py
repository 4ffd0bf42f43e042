import re
import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facelab.data import Faces, load_photographs
from facelab.recognition import Eigenfaces, Fisherfaces, Recogniser, compare_codes, roc, side_light

PCA = {"PCA": Eigenfaces(20)}


@pytest.fixture(scope="module")
def faces(orl):
    return orl.shrink(4)


def test_fisherfaces_are_scikit_learns_discriminants_of_eigenfaces(faces):
    train, test = faces[faces.labels <= 12].split(5)
    eigen = Eigenfaces(20).fit(train.data)
    lda = LinearDiscriminantAnalysis().fit(eigen.transform(train.data), train.labels)
    ours = Fisherfaces(20, shrinkage=0).fit(train.data, train.labels).transform(test.data)
    match = np.corrcoef(ours.T, lda.transform(eigen.transform(test.data)).T)[:11, 11:]
    assert_allclose(np.abs(np.diag(match)), 1, atol=1e-4)


def test_with_one_image_a_person_fisherfaces_are_eigenfaces(faces):
    train, test = faces.split(1)
    fisher, eigen = (
        Recogniser(code).fit(train.data, train.labels) for code in (Fisherfaces(), Eigenfaces())
    )
    assert_allclose(fisher.similarities(test.data), eigen.similarities(test.data), atol=1e-3)


def test_the_equal_error_rate_of_two_gaussians():
    people = np.arange(600) % 3
    S = np.random.default_rng(0).normal(size=(600, 600)) + 2 * (people[:, None] == people)
    curve = roc(S, people, people)
    assert curve.equal_error_rate == pytest.approx(norm.cdf(-1), abs=0.003)
    assert curve.threshold(0.05) == pytest.approx(norm.ppf(0.95), abs=0.02)
    assert roc(np.ones((3, 3)), [1, 2, 3], [1, 2, 3]).equal_error_rate == 0.5
    assert roc(np.eye(3), [1, 2, 3], [1, 2, 3]).equal_error_rate == 0


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_the_threshold_holds_for_people_whom_the_code_never_saw(faces, metric):
    named = []
    for seed in range(10):
        is_member = np.isin(faces.labels, np.random.default_rng(seed).permutation(40)[:25] + 1)
        gallery, probes = faces[is_member].split(5, seed)
        door = Recogniser(Fisherfaces(40), metric, 0.05).fit(gallery.data, gallery.labels)
        rightly = door.known(probes.data) & (door.predict(probes.data) == probes.labels)
        named.append([door.known(faces[~is_member].data).mean(), rightly.mean()])
    strangers, members = np.mean(named, axis=0)
    assert 0 < strangers <= 0.1 and members >= (0.7 if metric == "cosine" else 0.5)


def test_what_is_no_face_is_turned_away_however_lax_the_threshold(faces):
    gallery, probes = faces.split(5)
    door = Recogniser(Eigenfaces(40), false_accept=1).fit(gallery.data, gallery.labels)
    noise = np.random.default_rng(0).random(faces.shape)
    others = [noise, 0 * noise, 0 * noise + 1, *load_photographs()[1:3, :28, :23]]
    assert not door.known(np.reshape(others, (5, -1))).any()
    assert door.known(probes.data).mean() > 0.95


@pytest.mark.parametrize("code", [None, Eigenfaces(), Eigenfaces(whiten=True)], ids=str)
@pytest.mark.parametrize(("n_people", "share"), [(10, 0.15), (20, 0.05), (25, 0.05)])
def test_the_rate_that_was_asked_for_is_kept(faces, code, n_people, share):
    accepted = []
    for seed in range(100, 120):
        members = np.random.default_rng(seed).permutation(40)[:n_people] + 1
        is_member = np.isin(faces.labels, members)
        gallery, _ = faces[is_member].split(5, seed)
        with warnings.catch_warnings(action="error"):
            door = Recogniser(code, false_accept=share).fit(gallery)
        accepted.append(door.known(faces[~is_member]).mean())
    standard_error = np.std(accepted, ddof=1) / np.sqrt(len(accepted))
    assert share / 5 < np.mean(accepted) <= share + standard_error


def test_a_gallery_that_is_too_small_says_what_it_can_keep_to(faces):
    five, _ = faces[:50].split(5)
    with pytest.warns(UserWarning, match="5 people and 25 photographs is too small") as caught:
        Recogniser(false_accept=0.05).fit(five)
    least = float(re.search(r"keep to is ([\d.]*\d)", str(caught[0].message))[1])
    with warnings.catch_warnings(action="error"):
        Recogniser(false_accept=least).fit(five)
    for share in 1e-4, 0:
        with pytest.raises(ValueError, match="40 people and 400 photographs is too small"):
            Recogniser(false_accept=share).fit(faces)


def test_a_rocs_threshold_takes_only_a_share():
    with pytest.raises(ValueError, match="between 0 and 1"):
        roc(np.eye(3), [1, 2, 3], [1, 2, 3]).threshold(5)


def test_known_says_what_it_lacks(faces):
    few = faces[:30]
    with pytest.raises(ValueError, match=r"false_accept=0\.05"):
        Recogniser().fit(few.data, few.labels).known(few.data)
    with pytest.raises(ValueError, match="at least 5 people"):
        Recogniser(false_accept=0.05).fit(few.data, few.labels)


def test_probes_of_the_transposed_size_are_refused(faces):
    turned = Faces(
        [np.array(Image.fromarray(x).resize((28, 23))) for x in faces.images[:20]],
        faces.labels[:20],
    )
    with pytest.raises(ValueError, match=r"\(28, 23\), but the set of probes has \(23, 28\)"):
        Recogniser().fit(faces).predict(turned)
    with pytest.raises(ValueError, match=r"\(28, 23\), but 'Turned' has \(23, 28\)"):
        compare_codes(faces, PCA, probes={"Turned": turned})


def test_a_fixed_gallery_gives_the_recognisers_scores(faces):
    gallery, rest = faces.split(5)
    probes = {"All": rest, "Lit": Faces(side_light(rest.images[:50]), rest.labels[:50])}
    study = compare_codes(gallery, PCA, probes=probes | {"With the gallery": faces})
    machine = Recogniser(PCA["PCA"]).fit(gallery.data, gallery.labels)
    for name, each in (probes | {"With the gallery": rest}).items():
        assert study.accuracy("PCA", name).value == pytest.approx(
            machine.score(each.data, each.labels)
        )
    assert study.n_repeats == 200 and study.scores("PCA", "Lit").shape == (1, 10)
    with pytest.raises(ValueError, match="11 is in 'All', but not in the gallery"):
        compare_codes(gallery[:50], PCA, probes=probes)
