"""Which images are the gallery and which are the probes, in each split of a comparison."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from facelab._checks import Array
from facelab.data.faces import Faces, check_alike, known_people, training_mask

Condition = Callable[[Array], Array]


@dataclass(frozen=True)
class Split:
    """The gallery, and the probes of each condition, as indices of the faces."""

    gallery: Array
    probes: dict[str, Array]


@dataclass(frozen=True)
class Trials:
    """All that the codes are tested on.

    Attributes:
        faces: Every face, as it was given.
        images: For each condition, every face as it looks as a probe, (n, pixels).
        splits: The galleries and their probes.
        n_repeats: How many exact copies of an image are in no split.
    """

    faces: Faces
    images: dict[str, Array]
    splits: list[Split]
    n_repeats: int


def random_trials(
    faces: Faces, conditions: Mapping[str, Condition], n_splits: int, n_train: int | None, seed: int
) -> Trials:
    _check_faces(faces, "faces")
    originals = _first_copies(faces)
    rng = np.random.default_rng(seed)
    splits = []
    for _ in range(n_splits):
        in_gallery = training_mask(faces.labels[originals], n_train, rng)
        gallery, probes = originals[in_gallery], originals[~in_gallery]
        n_tested = len(np.unique(faces.labels[probes]))
        if n_tested < 2:
            raise ValueError(
                f"A comparison needs two people with at least {(n_train or 1) + 1} different "
                f"images each, but these faces have {n_tested}."
            )
        splits.append(Split(gallery, dict.fromkeys(conditions, probes)))
    images = {name: _spoil(faces, name, condition) for name, condition in conditions.items()}
    return Trials(faces, images, splits, n_repeats=len(faces) - len(originals))


def fixed_trials(gallery: Faces, probe_sets: Mapping[str, Faces]) -> Trials:
    """One split, in which each set of probes is a condition."""
    _check_faces(gallery, "faces")
    split = Split(_first_copies(gallery), probes={})
    faces = gallery
    for name, probes in probe_sets.items():
        split.probes[name] = len(faces) + _new_images(probes, name, gallery)
        faces = faces + probes
    n_used = len(split.gallery) + sum(len(probes) for probes in split.probes.values())
    images = dict.fromkeys(probe_sets, faces.data)
    return Trials(faces, images, [split], n_repeats=len(faces) - n_used)


def _new_images(probes: Faces, name: str, gallery: Faces) -> Array:
    """The indices of the probes that repeat neither a gallery image nor an earlier probe."""
    _check_faces(probes, repr(name))
    check_alike(gallery.shape, gallery.preparation, probes, "The gallery", repr(name))
    strangers = probes.labels[~np.isin(probes.labels, gallery.labels)].tolist()
    if strangers:
        raise ValueError(f"{strangers[0]!r} is in {name!r}, but not in the gallery.")
    enrolled = {_as_key(image) for image in gallery.images}
    new = np.array(
        [i for i in _first_copies(probes) if _as_key(probes.images[i]) not in enrolled], int
    )
    if len(np.unique(probes.labels[new])) < 2:
        raise ValueError(f"{name!r} needs images of two people, other than the gallery's own.")
    return new


def _check_faces(faces: object, name: str) -> None:
    if not isinstance(faces, Faces):
        raise TypeError(f"{name} must be Faces, as load_faces gives, not {type(faces).__name__}.")
    known_people(faces.labels)


def _first_copies(faces: Faces) -> Array:
    """The index of each image that does not repeat an earlier one."""
    first_index: dict[bytes, int] = {}
    for index, image in enumerate(faces.images):
        first = first_index.setdefault(_as_key(image), index)
        if faces.labels[index] != faces.labels[first]:
            raise ValueError(
                f"Images {first} and {index} are the same picture, but one is labelled "
                f"{faces.labels[first]} and the other {faces.labels[index]}. Remove the wrong one."
            )
    return np.array(list(first_index.values()), dtype=int)


def _as_key(image: Array) -> bytes:
    """Equal for two copies of an image, even if only one of them is in float32."""
    return image.astype(np.float32).tobytes()


def _spoil(faces: Faces, name: str, condition: Condition) -> Array:
    images = np.asarray(condition(faces.images.copy()))
    if images.shape != faces.images.shape:
        raise ValueError(f"{name!r} must return shape {faces.images.shape}, not {images.shape}.")
    return images.reshape(len(faces), -1)
