"""Turn one photograph into a face, as a `Preparation` says. Galleries and new probes share this."""

import os

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array
from facelab.data._files import File, as_file, locate
from facelab.data._pictures import DETAIL, fitted, read_grey
from facelab.data.detection import find_face
from facelab.data.faces import Preparation, as_brightness

DETECTION_SIDE = 1200  # A large photograph is decoded at no less than this.


class NoSingleFace(Exception):
    """The detector found no face, or several. The message says which."""


def prepare(photograph: str | os.PathLike[str] | ArrayLike, preparation: Preparation) -> Array:
    """The face in a picture file or a grey array, with every step of the preparation applied."""
    if isinstance(photograph, str | os.PathLike):
        path = locate(photograph)
        if path.is_dir():
            raise ValueError(f"{path} is a folder. Give one photograph, or use load_faces.")
        grey = read_photograph(as_file(path), preparation)
    else:
        grey = as_brightness(photograph).astype(np.float32)
        if grey.ndim != 2:
            raise ValueError(f"A photograph must be grey, (height, width), not {grey.shape}.")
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
