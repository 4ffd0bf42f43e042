import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA

from facelab.pca import pca
from facelab.plots import faces as face_plots


def test_the_numbers_are_those_of_the_marked_square():
    image = np.arange(100).reshape(10, 10) / 100
    close = face_plots.as_numbers(image, top=3, left=5, side=2).axes[1]
    written = {text.get_position(): text.get_text() for text in close.texts}
    assert written == {(0, 0): "0.35", (1, 0): "0.36", (0, 1): "0.45", (1, 1): "0.46"}
    with pytest.raises(ValueError, match="not inside"):
        face_plots.as_numbers(image, top=9, left=5, side=2)


@pytest.mark.parametrize("turns", [0, 1, -1])
def test_the_best_line_keeps_the_first_eigenvalue_and_loses_the_second(turns):
    points = np.random.default_rng(0).random((50, 2)) @ [[0.6, 0.3], [0.1, 0.4]]
    peer = PCA().fit(points)
    x, y = peer.components_[0]
    left, right = face_plots.projection(points, np.degrees(np.arctan2(y, x)) + 180 * turns).axes
    angles, variances = right.lines[-1].get_data()
    assert 0 <= angles[0] < 180
    assert_allclose(variances, peer.explained_variance_)
    errors = np.diff(left.collections[0].get_segments(), axis=1)[:, 0]
    assert_allclose(errors @ [x, y], 0, atol=1e-12)


def test_all_the_eigenfaces_rebuild_a_training_image_and_one_does_not(orl):
    faces = orl.select(range(6))
    fit = pca(faces.data)
    gaps = []
    for m in 1, 5:
        sheet = face_plots.rebuilt(fit, faces.images[:1], m).axes[0].images[0].get_array()
        original, copy = sheet.compressed().reshape(2, -1)
        gaps.append(np.abs(original - copy).max())
    assert gaps[0] > 0.1 and gaps[1] < 1e-4
    with pytest.raises(ValueError, match="only 5 eigenfaces"):
        face_plots.rebuilt(fit, faces.images, 6)


def test_the_cast_counts_people_and_names_a_missing_one(orl):
    few = orl.select(orl.labels <= 3)
    assert face_plots.cast(few, person=2).axes[0].get_title() == "3 people"
    with pytest.raises(ValueError, match="no person 4"):
        face_plots.cast(few, person=4)
