"""Turn one photograph into a face, as a `Preparation` says. Galleries and new probes share this."""

import os

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from facelab._checks import Array
from facelab.data._files import File, as_file, locate
from facelab.data._listing import describe_crops, report
from facelab.data._pictures import DETAIL, LUMA, fitted, read_grey, to_grey
from facelab.data.detection import find_face
from facelab.data.faces import Faces, Preparation, after_step, as_brightness

DETECTION_SIDE = 1200  # A large photograph is decoded at no less than this.

Photograph = str | os.PathLike[str] | Image.Image | ArrayLike


class NoSingleFace(Exception):
    """The detector found no face, or several. The message says which."""


def prepare(photograph: Photograph, preparation: Preparation) -> Array:
    """The face in a photograph, with every step of the preparation applied."""
    grey = _as_grey(photograph, preparation)
    if preparation.resize and not preparation.detect:
        report({}, describe_crops([grey.shape], preparation.shape))
    face = face_in(grey, preparation)
    if face.shape != preparation.shape:
        raise ValueError(
            f"This picture is {face.shape}, but the gallery's were {preparation.shape}, and were "
            "not resized. Load the gallery with size= if its faces are cropped already, or with "
            "detect=True. New photographs are then treated in the same way."
        )
    faces = face[None]
    for step in preparation.steps:
        faces = step(faces)
    return faces[0]


def _as_grey(photograph: Photograph, preparation: Preparation) -> Array:
    if isinstance(photograph, Image.Image):
        return to_grey(photograph)
    if isinstance(photograph, str | os.PathLike):
        path = locate(photograph)
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Give one photograph, or use load_faces.")
        return read_photograph(as_file(path), preparation)
    shape = np.shape(photograph)
    is_rgb = len(shape) == 3 and shape[2] == 3
    if len(shape) != 2 and not is_rgb:
        raise ValueError(
            f"Give one photograph: a path, or an array of (height, width), not of {shape}."
        )
    pixels = as_brightness(photograph).astype(np.float32)
    return np.clip(pixels @ LUMA, 0, 1) if is_rgb else pixels


def with_missing_steps(faces: Faces, preparation: Preparation) -> Faces:
    """Shrink and align faces that have just been loaded, as the preparation's own faces were."""
    are_from_pictures = faces.preparation.detect is not None
    if are_from_pictures and not faces.preparation.steps and faces.shape == preparation.shape:
        for step in preparation.steps:
            faces = after_step(faces, step, step(faces.images))
    return faces


def read_photograph(file: File, preparation: Preparation) -> Array:
    if preparation.detect:
        return read_grey(file, least_side=DETECTION_SIDE)
    if preparation.resize:
        return read_grey(file, least_side=DETAIL * max(preparation.shape))
    return read_grey(file)


def face_in(photograph: Array, preparation: Preparation) -> Array:
    """The face as `load_faces` gives it, which is before the preparation's steps."""
    if preparation.detect:
        found = find_face(photograph, preparation.shape)
        if found.face is None:
            raise NoSingleFace("no face")
        if found.n_faces > 1:
            raise NoSingleFace(f"{found.n_faces} faces")
        return found.face
    if preparation.resize:
        return fitted(photograph, preparation.shape)
    return photograph
