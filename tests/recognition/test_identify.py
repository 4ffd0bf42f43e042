"""A recogniser that was fitted to a Faces prepares a new photograph as those were prepared."""

import pickle

import numpy as np
import pytest
from PIL import Image

from facelab.data import Faces, align, load_faces, load_photographs
from facelab.recognition import Eigenfaces, Recogniser


def save(image, path):
    path.parent.mkdir(exist_ok=True, parents=True)
    Image.fromarray(np.uint8(255 * image)).save(path)
    return path


@pytest.fixture(scope="module")
def folder(orl, tmp_path_factory):
    root = tmp_path_factory.mktemp("gallery")
    gallery, _ = orl[:60].split(4)
    for image, name in zip(gallery.images, gallery.names, strict=True):
        save(image, root / name)
    return root


@pytest.fixture(scope="module")
def detected(folder):
    return load_faces(folder, (56, 46), detect=True)


def after_pickling(recogniser):
    return pickle.loads(pickle.dumps(recogniser))


def test_a_resized_and_shrunk_gallery_gives_a_new_file_the_same_treatment(folder, orl, tmp_path):
    who = after_pickling(Recogniser(Eigenfaces()).fit(load_faces(folder, (56, 46)).shrink(2)))
    for index in 5, 15, 25:
        large = np.kron(orl.images[index], np.ones((3, 3)))
        path = save(large, tmp_path / "new.png")
        expected = who.predict(load_faces(path, (56, 46)).shrink(2))[0]
        assert who.identify(load_faces(path, (56, 46))) == [expected]
        assert who.identify(path) == who.identify(large) == expected == f"s{orl.labels[index]}"


def test_a_detected_gallery_finds_the_face_in_a_scene(detected, orl, tmp_path):
    who = after_pickling(Recogniser(Eigenfaces()).fit(detected))
    for index in 25, 35, 45:
        scene = load_photographs()[2]
        scene[100:212, 30:122] = orl.images[index]
        assert who.identify(str(save(scene, tmp_path / "new.jpg"))) == f"s{orl.labels[index]}"
    with pytest.warns(UserWarning, match="found no face"):
        assert who.identify(load_photographs()[1]) is None


def test_faces_that_were_framed_differently_are_refused(folder, detected):
    cropped = load_faces(folder, (56, 46))
    with pytest.raises(ValueError, match=r"detect=False, but .* detect=True"):
        Recogniser().fit(cropped).predict(detected[:5])
    with pytest.raises(ValueError, match="framed differently"):
        detected + cropped


def test_an_aligned_gallery_aligns_a_new_face(orl):
    gallery, probes = orl[:200].shrink(2).split(5)
    shifted = np.pad(probes.images, [(0, 0), (2, 0), (3, 0)], "edge")[:, :56, :46]
    aligned = align(Faces(gallery.images, gallery.labels))
    who = after_pickling(Recogniser(Eigenfaces()).fit(aligned))
    as_they_are = who.score(Faces(shifted, probes.labels))
    prepared = np.mean([who.identify(image) for image in shifted] == probes.labels)
    assert prepared > 0.85 and prepared > as_they_are + 0.1


def test_a_stranger_is_none(orl):
    faces = orl.shrink(4)
    gallery, probes = faces[:250].split(5)
    who = Recogniser(Eigenfaces(), false_accept=0.05).fit(gallery)
    is_none = [label is None for label in who.identify(faces[250:])]
    assert is_none == (~who.known(faces[250:])).tolist() and np.mean(is_none) > 0.5
    assert np.mean(np.array(who.identify(probes)) == probes.labels) > 0.6
    assert who.identify(orl.images[0]) == 1


def test_what_cannot_be_prepared_is_refused(orl, folder):
    with pytest.raises(ValueError, match="fitted to a matrix"):
        Recogniser().fit(orl.data[:20], orl.labels[:20]).identify(orl.images[0])
    who = Recogniser().fit(orl[:20])
    with pytest.raises(ValueError, match=r"\(256, 256\), but the gallery's were \(112, 92\)"):
        who.identify(load_photographs()[0])
    with pytest.raises(ValueError, match="is a folder"):
        who.identify(folder)


def test_a_pillow_image_and_a_colour_array_are_read_as_a_file_is(folder, orl, tmp_path):
    who = Recogniser(Eigenfaces()).fit(load_faces(folder, (28, 23)))
    for index in 5, 15, 25:
        picture = Image.fromarray(np.uint8(255 * orl.images[index])).convert("RGB")
        for form in picture.quantize(), np.asarray(picture):
            assert who.identify(form) == f"s{orl.labels[index]}"
    with pytest.warns(UserWarning, match="Cropped 1 of 1"):
        who.identify(load_photographs()[0])
