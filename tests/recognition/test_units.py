"""Recognition on data that is not quite as the course's."""

import warnings

import numpy as np
import pytest

from facelab.data import Faces
from facelab.recognition import (
    ArchitectureI,
    Eigenfaces,
    NMFFaces,
    Recogniser,
    compare_codes,
    standard_codes,
)


@pytest.fixture(scope="module")
def small(orl):
    return orl.shrink(4)


def test_probes_in_other_units_or_forms_are_refused_by_name(small):
    train, test = small.split(5)
    who = Recogniser(Eigenfaces(20)).fit(train.data, train.labels)
    for probes, cause in [
        ((255 * test.data).astype(np.uint8), "same units"),
        (2 * test.data - 1, "same units"),
        (test.images, "faces.data"),
        (np.ma.masked_less(test.data, 0.2), "masked"),
    ]:
        with pytest.raises(ValueError, match=cause):
            who.predict(probes)
    with pytest.raises(ValueError, match="same units"):
        Recogniser().fit(255 * train.data, train.labels).predict(test.data)


@pytest.mark.parametrize("white", [1, 255])
def test_a_dark_image_from_the_gallery_is_recognised_alone(small, white):
    images = white * small.data[:50]
    images[7] /= 20
    who = Recogniser(Eigenfaces(20)).fit(images, small.labels[:50])
    assert who.predict(images[7:8]) == [1]


def test_one_image_of_each_person_draws_no_warning(small):
    gallery = small.split(1)[0]
    with warnings.catch_warnings(action="error"):
        Recogniser().fit(gallery.data, gallery.labels)


def test_dim_faces_are_compared_as_bright_ones_are(small):
    bright = small.images / small.images.max()
    studies = [
        compare_codes(Faces(bright * gain, small.labels), {"PCA": Eigenfaces(20)}, n_splits=1)
        for gain in (1, 0.125)
    ]
    np.testing.assert_array_equal(studies[0].ranks, studies[1].ranks)


def test_every_standard_code_is_a_transformer_and_is_fitted_once(small, monkeypatch):
    train, test = small.split(5)
    for code in standard_codes(10).values():
        assert Recogniser(code).fit(train.data, train.labels).score(test.data, test.labels) > 0.7
    fits, fit = [], ArchitectureI.fit
    monkeypatch.setattr(ArchitectureI, "fit", lambda *a: fits.append(1) or fit(*a))
    compare_codes(small, standard_codes(5), n_splits=2)
    assert len(fits) == 2


def test_multiplicative_nmf_gets_enough_iterations(orl):
    data = orl.shrink(8).data[:100]
    slow, fast = (NMFFaces(15, method).fit(data) for method in ("multiplicative", "fast"))
    assert slow.history_[-1] < 1.05 * fast.history_[-1]


def test_the_standard_codes_give_no_advice_that_cannot_be_taken(small):
    with warnings.catch_warnings(action="error"):
        compare_codes(small[:80], {"NMF": standard_codes()["NMF"]}, n_splits=1)
