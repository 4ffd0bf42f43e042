import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from facelab.data import Faces


def test_orl_layout(orl):
    assert orl.images.shape == (400, 112, 92) and orl.images.dtype == np.float32
    assert orl.images.min() >= 0 and orl.images.max() <= 1
    assert_array_equal(orl.labels, np.repeat(np.arange(1, 41), 10))
    assert_array_equal(orl.data[17], orl.images[17].ravel())


def test_orl_is_as_close_to_the_original_as_the_notice_says(orl, reference_data):
    original = np.load(reference_data / "orl_original.npz")["images"]
    difference = np.abs(np.rint(orl.images * 255) - original)
    assert np.count_nonzero(difference) == 342 and difference.max() == 3


def test_the_assignments_matrix(orl):
    train, test = orl.split(9)
    V = train.matrix()
    assert V.shape == (10304, 360) and V.dtype == np.float32 and V.max() == 1
    assert_allclose(V[:, 9] * train.images.max(), orl.data[10], rtol=1e-6)
    assert_array_equal(test.images, orl.images[9::10])


def test_random_splits_are_balanced_disjoint_and_repeatable(orl):
    numbered = Faces(np.zeros((400, 1, 1)), orl.labels, np.arange(400))
    train, test = numbered.split(3, seed=1)
    assert set(np.bincount(train.labels)[1:]) == {3}
    assert sorted([*train.names, *test.names]) == list(range(400))
    assert_array_equal(train.names, numbered.split(3, seed=1)[0].names)
    assert not np.array_equal(train.names, numbered.split(3, seed=2)[0].names)


def test_a_split_that_someone_cannot_fill_names_them():
    faces = Faces(np.ones((3, 2, 2)), np.array(["a", "a", "b"]))
    with pytest.raises(ValueError, match="b has only 1"):
        faces.split(2)


def test_shrink_averages_squares():
    faces = Faces(np.arange(15.0).reshape(1, 3, 5) / 16, np.array([1]))
    assert faces.shrink(2).images.tolist() == [[[3 / 16, 5 / 16]]]


def test_faces_are_sliced_and_filtered_with_their_names(orl):
    assert orl[:12].labels.tolist() == [1] * 10 + [2, 2]
    assert orl[-1].names.tolist() == ["s40/10.pgm"]
    for third in orl[orl.labels == 3], orl.select("s3"), orl.select(lambda n: n[:3] == "s3/"):
        assert_array_equal(third.images, orl.images[20:30])
        assert_array_equal(third.shrink(2).names, orl.names[20:30])
    with pytest.raises(ValueError, match=r"like 's1/1\.pgm'"):
        orl.select("*.jpg")


def test_faces_check_their_units_and_need_no_labels(orl):
    levels = np.uint8(np.rint(255 * orl.images[:3]))
    faces = Faces(levels, [[1], [1], [2]])
    assert_array_equal(faces.images, orl.images[:3])
    assert faces.labels.tolist() == [1, 1, 2]
    for wrong in levels.astype(float), levels.astype(int), orl.images[:3] - 0.5:
        with pytest.raises(ValueError, match="must run from 0"):
            Faces(wrong)
    assert repr(Faces(levels)[:2]) == "Faces(2 images, 112 high by 92 wide)"
    with pytest.raises(ValueError, match="no labels"):
        Faces(levels).split(1)


def test_the_parts_of_a_set_give_matrices_in_one_unit():
    faces = Faces(np.full((4, 2, 2), [[[0.5]], [[0.25]], [[0.4]], [[0.8]]]), [1, 1, 2, 2])
    train, test = faces.split(1)
    assert train.matrix()[0].tolist() == [1, 0.8]
    assert test.matrix()[0].tolist() == test.shrink(2).matrix()[0].tolist() == [0.5, 1.6]
    assert_array_equal(np.hstack([faces[:2].matrix(), faces[2:].matrix()]), faces.matrix())


def test_two_sets_join_with_their_labels_and_names(orl):
    both = orl[:10] + Faces(orl.images[20:22], ["anna", "anna"], ["a.png", "b.png"])
    assert_array_equal(both.images, orl.images[[*range(10), 20, 21]])
    assert both.labels.tolist() == ["1"] * 10 + ["anna"] * 2 and both.names[-1] == "b.png"
    assert (orl[:1] + orl[-1:]).labels.tolist() == [1, 40]
    with pytest.raises(ValueError, match=r"\(112, 92\), but the second has \(56, 46\)"):
        orl + orl.shrink(2)
    with pytest.raises(ValueError, match="Only one of these sets has labels"):
        orl + Faces(orl.images)
