import numpy as np
import pytest
import skimage
from matplotlib.cbook import get_sample_data
from numpy.testing import assert_allclose
from PIL import Image

from facelab.data import Faces, align, crop, find_face, load_faces, load_photographs
from facelab.data.alignment import congeal
from facelab.recognition import Eigenfaces, Recogniser

SCENERY = np.uint8(255 * load_photographs())


def pasted(scene, face, corner, scale=1.0, angle=0.0):
    head = Image.fromarray(np.uint8(255 * face)).convert("LA")
    head = head.resize((round(92 * scale), round(112 * scale)))
    head = head.rotate(angle, Image.Resampling.BICUBIC, expand=True)
    scene = Image.fromarray(np.array(scene))  # A copy, since Pillow may paste into the array.
    scene.paste(head.convert("L"), corner, head.getchannel("A"))
    return scene, complex(*corner) + complex(*head.size) / 2


def test_a_window_shows_what_numpy_does(orl):
    face, middle = orl.images[0], complex(45.5, 55.5)
    assert_allclose(crop(face, (middle, 112), (112, 92)), face, atol=1e-5)
    assert_allclose(crop(np.uint8(255 * face), (middle, 112), (112, 92)), face, atol=0.005)
    assert_allclose(crop(face, (middle, 92j), (92, 112)), np.rot90(face), atol=1e-5)
    assert_allclose(crop(face, (middle + 3 - 5j, 20), (20, 10)), face[41:61, 44:54], atol=0.01)


def test_alignment_undoes_planted_shifts(orl):
    faces = orl[::4].shrink(2)
    shifts = np.random.default_rng(0).integers(-2, 3, (len(faces), 2))
    padded = np.pad(faces.images, ((0, 0), (2, 2), (2, 2)), "edge")
    moved = Faces([x[i : i + 56, j : j + 46] for x, (i, j) in zip(padded, shifts + 2, strict=True)])
    found = congeal(moved.images, 3)[0][:, 0] - congeal(faces.images, 3)[0][:, 0]
    planted = -shifts @ [1j, 1]
    assert np.median(np.abs(found - planted)) < np.median(np.abs(planted)) / 2
    assert align(moved).images.var(axis=0).mean() < 0.9 * moved.images.var(axis=0).mean()


@pytest.mark.parametrize(("scale", "angle"), [(0.6, 0), (1, 10), (1.5, -10), (1, 24)])
def test_a_face_is_found_where_it_was_put(orl, scale, angle):
    scene, centre = pasted(SCENERY[2], orl.images[11], (40, 20), scale, angle)
    found = find_face(np.asarray(scene))
    c, z = found.poses[0]
    assert found.n_faces == 1 and abs(c - centre) < 8 * scale
    assert abs(z / (112 * scale * np.exp(-1j * np.radians(angle))) - 1) < 0.15


def test_real_photographs_give_the_same_face_at_any_size(tmp_path):
    hopper = Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False))
    for picture in hopper, Image.fromarray(skimage.data.astronaut()):
        picture.save(tmp_path / "small.png")
        exif = Image.Exif()
        exif[274] = 6
        large = picture.resize((6 * picture.width, 6 * picture.height)).rotate(90, expand=True)
        large.save(tmp_path / "large.jpg", exif=exif)
        faces = load_faces(tmp_path, (56, 46), person=False, detect=True)
        assert np.corrcoef(faces.data)[0, 1] > 0.85


def test_photographs_with_no_face_or_two_are_named(tmp_path, orl):
    alone = pasted(SCENERY[1], orl.images[11], (20, 20))[0]
    pictures = {"one": alone, "two": pasted(np.array(alone), orl.images[41], (140, 120))[0]}
    for name, picture in (pictures | {"cat": Image.fromarray(SCENERY[3])}).items():
        picture.save(tmp_path / f"{name}.png")
    with pytest.warns(UserWarning, match=r"cat\.png \(no face\); two\.png \(2 faces\)"):
        faces = load_faces(tmp_path, person="Anna", detect=True)
    assert faces.names.tolist() == ["one.png"] and faces.shape == (112, 92)
    with pytest.raises(ValueError, match=r"cat\.png \(no face\)"):
        load_faces(tmp_path / "cat.png", detect=True)


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (200, 200)])
def test_a_blank_picture_has_no_face(shape):
    assert find_face(np.ones(shape)).face is None


@pytest.mark.slow
@pytest.mark.full  # Chapter 11 checks the same claim on scenes of its own.
def test_faces_in_scenes_are_recognised(tmp_path, orl):
    rng, (gallery, probes) = np.random.default_rng(0), orl.split(5)
    probes = probes[::3]
    for role, faces in ("gallery", gallery), ("probes", probes):
        for face, name in zip(faces.images, faces.names, strict=True):
            picture = Image.fromarray(np.uint8(255 * face))
            if role == "probes":
                corner, ground = tuple(rng.integers(80, size=2)), SCENERY[rng.integers(1, 3)]
                picture = pasted(ground, face, corner, *rng.uniform([0.7, -10], [1.3, 10]))[0]
            (tmp_path / role / name).parent.mkdir(parents=True, exist_ok=True)
            picture.save(tmp_path / role / name)
    known, asked = (load_faces(tmp_path / role, detect=True) for role in ("gallery", "probes"))
    names = Recogniser(Eigenfaces(40)).fit(known.data, known.labels).predict(asked.data)
    assert np.sum(names == asked.labels) >= 0.8 * len(probes)
