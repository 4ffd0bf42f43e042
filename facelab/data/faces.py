"""A set of face images, with their people and their files' names."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_count, check_unmasked

PEOPLE_SHOWN = 3  # when a Faces is printed
ROUNDING = 1e-6

Step = Callable[[Array], Array]


@dataclass(frozen=True)
class Preparation:
    """How pictures were turned into faces, so that a new picture can be treated in the same way.

    Attributes:
        shape: The (height, width) of the images before any of the steps.
        resize: Whether `load_faces` cropped and resized each picture to that shape.
        detect: Whether `load_faces` found the faces. It is None if the faces came from an array.
        steps: What `shrink` and `align` have done since. Each takes and returns a stack of images.
    """

    shape: tuple[int, int]
    resize: bool = False
    detect: bool | None = None
    steps: tuple[Step, ...] = ()

    def conflicts_with(self, other: "Preparation") -> bool:
        """Whether only one of the two found its faces. They then frame a face differently."""
        return {self.detect, other.detect} == {True, False}


class Faces:
    """Grey images of one size, and who is in each.

    Index it as you would an array, as in `faces[:10]` or `faces[faces.labels == "anna"]`. The
    result is a `Faces` too. `ours + theirs` joins two sets whose images have the same size. A label
    that is in both sets is taken to be one person. If one set's labels are numbers and the other's
    are text, all become text.

    Args:
        images: (n, height, width), from 0 to 1. 8-bit and 16-bit images are rescaled to that.
        labels: The person in each image, if that is known.
        names: Each image's file, if it has one.

    Attributes:
        images: (n, height, width), floats in [0, 1].
        labels: (n,), or None.
        names: (n,), or None. `load_faces` gives each file's path within the folder or zip.
        preparation: How the images were loaded, shrunk and aligned. A `Recogniser` keeps this.
    """

    def __init__(
        self, images: ArrayLike, labels: ArrayLike | None = None, names: ArrayLike | None = None
    ) -> None:
        self.images = as_brightness(images)
        if self.images.ndim != 3:
            raise ValueError(
                f"Faces needs images of shape (n, height, width), not {self.images.shape}."
            )
        self.labels: Any = _one_for_each_image(labels, "labels", len(self))
        self.names: Any = _one_for_each_image(names, "names", len(self))
        self.preparation = Preparation(self.shape)
        # The larger set that these faces were taken from, if there is one. `matrix` needs it.
        self._whole_set: Faces | None = None

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        height, width = self.shape
        size = f"{height} high by {width} wide"
        if self.labels is None:
            return f"Faces({len(self)} images, {size})"
        people = [str(person) for person in dict.fromkeys(self.labels.tolist())]
        shown = people[:PEOPLE_SHOWN]
        if len(people) > PEOPLE_SHOWN:
            shown.append("...")
        noun = "person" if len(people) == 1 else "people"
        return f"Faces({len(self)} images of {len(people)} {noun}, {size}: {', '.join(shown)})"

    def __getitem__(self, which: Any) -> "Faces":
        indices = np.atleast_1d(np.arange(len(self))[which])
        labels = None if self.labels is None else self.labels[indices]
        names = None if self.names is None else self.names[indices]
        part = Faces(self.images[indices], labels, names)
        part.preparation = self.preparation
        part._whole_set = self if self._whole_set is None else self._whole_set
        return part

    def __add__(self, other: "Faces") -> "Faces":
        if not isinstance(other, Faces):
            return NotImplemented
        check_alike(self.shape, self.preparation, other, "The first set", "the second")
        if (self.labels is None) != (other.labels is None):
            raise ValueError(
                "Only one of these sets has labels. Give the other some with Faces(images, labels)."
            )
        joined = Faces(
            np.concatenate([self.images, other.images]),
            _join(self.labels, other.labels),
            _join(self.names, other.names),
        )
        came_from_an_array = self.preparation.detect is None
        joined.preparation = other.preparation if came_from_an_array else self.preparation
        return joined

    @property
    def shape(self) -> tuple[int, int]:
        """One image's (height, width)."""
        return self.images.shape[1], self.images.shape[2]

    @property
    def data(self) -> Array:
        """One image a row, (n, pixels), as scikit-learn expects."""
        height, width = self.shape
        return self.images.reshape(len(self), height * width)

    def matrix(self) -> Array:
        """NMF's V: one image a column, (pixels, n), divided by its largest value.

        A selection is divided by its whole set's largest value, so that selections share a unit.
        Likewise, both halves of a `split` are divided by the training half's.
        """
        whole_set = self if self._whole_set is None else self._whole_set
        brightest = whole_set.images.max(initial=0)
        if brightest == 0 or len(self) == 0:
            raise ValueError("These faces are empty or all black, so V has no largest value.")
        return np.ascontiguousarray(self.data.T) / brightest

    def select(self, which: ArrayLike | str | Callable[[str], object]) -> "Faces":
        """The images that are picked out by indices, by a mask, or by their `names`.

        To pick by name, give a pattern such as "*_P00A+0*", or a function that tests a name.
        """
        if isinstance(which, str):
            is_wanted: Callable[[str], object] = partial(matches, pattern=which)
        elif callable(which):
            is_wanted = which
        else:
            return self[np.asarray(which)]
        if self.names is None:
            raise ValueError("These faces have no file names to select by.")
        mask = np.array([bool(is_wanted(name)) for name in self.names])
        if not mask.any():
            raise ValueError(f"No name matches {which!r}. They are like {str(self.names[0])!r}.")
        return self[mask]

    def split(self, n_train: int, seed: int | None = None) -> tuple["Faces", "Faces"]:
        """Split into each person's first `n_train` images, and the rest.

        With a seed, each person's `n_train` images are drawn at random instead.

        >>> from facelab.data import load_orl
        >>> train, test = load_orl().split(9)
        >>> len(train), len(test)
        (360, 40)
        """
        rng = None if seed is None else np.random.default_rng(seed)
        in_train = training_mask(self.labels, n_train, rng)
        train, test = self[in_train], self[~in_train]
        # Nothing about the test images may reach the training matrix, not even their brightness.
        train._whole_set = None
        test._whole_set = train
        return train, test

    def shrink(self, factor: int) -> "Faces":
        """Average each `factor` × `factor` square of pixels, dropping any incomplete edge.

        >>> from facelab.data import load_orl
        >>> load_orl().shrink(2).shape
        (56, 46)
        """
        check_count(factor, "factor")
        if factor > min(self.shape):
            raise ValueError(f"factor {factor} is larger than the images, which are {self.shape}.")
        step = partial(_average_squares, side=factor)
        small = after_step(self, step, step(self.images))
        if self._whole_set is not None:
            small._whole_set = self._whole_set.shrink(factor)
        return small


def after_step(faces: Faces, step: Step, images: Array) -> Faces:
    """The same faces with new images, and a record of the step that would treat others alike."""
    changed = Faces(images, faces.labels, faces.names)
    changed.preparation = replace(faces.preparation, steps=(*faces.preparation.steps, step))
    return changed


def check_alike(
    shape: tuple[int, int], preparation: Preparation, faces: Faces, first: str, second: str
) -> None:
    """Require `faces` to have this shape and preparation. `first` and `second` name the sets."""
    if faces.shape != shape:
        raise ValueError(
            f"{first} has images of {shape}, but {second} has {faces.shape}. "
            "Load both with the same size=(height, width)."
        )
    if preparation.conflicts_with(faces.preparation):
        raise ValueError(
            f"{first} was loaded with detect={preparation.detect}, but {second} with "
            f"detect={faces.preparation.detect}, so their faces are framed differently. Load both "
            "in the same way. If you know that the frames agree, use Faces(images, labels)."
        )


def as_brightness(images: ArrayLike) -> Array:
    """Floats from 0 to 1. Only the 8-bit and 16-bit types say what white is."""
    check_unmasked(images, "images")
    images = np.asarray(images)
    if images.dtype in (np.uint8, np.uint16):
        return images / np.float32(np.iinfo(images.dtype).max)
    if images.size == 0:
        return images
    images = as_floats(images, "images")
    if images.min() < -ROUNDING or images.max() > 1 + ROUNDING:
        raise ValueError(
            f"The images run from {images.min():g} to {images.max():g}, and must run from 0 "
            "(black) to 1 (white). Divide them by their white, such as 255, or clip them."
        )
    has_rounding_error = images.min() < 0 or images.max() > 1
    return images.clip(0, 1) if has_rounding_error else images


def matches(name: str, pattern: str) -> bool:
    """Whether a pattern fits the path, or any folder or file name in it, in either letter case."""
    # With a slash at each end of both, the pattern has to cover whole names.
    path = f"/{name}/"
    anywhere = f"*/{pattern.strip('/')}/*"
    return fnmatch(path.lower(), anywhere.lower())


def training_mask(
    labels: Array | None, n_train: int | None, rng: np.random.Generator | None
) -> Array:
    """True for `n_train` of each person's images, or for half of them if `n_train` is None.

    They are drawn by `rng`. Without one, they are that person's first images.
    """
    labels = known_people(labels)
    if n_train is not None:
        check_count(n_train, "n_train")
    mask = np.zeros(len(labels), dtype=bool)
    for person in np.unique(labels):
        theirs = np.flatnonzero(labels == person)
        n = math.ceil(len(theirs) / 2) if n_train is None else n_train
        if n > len(theirs):
            raise ValueError(
                f"Cannot train on {n} images a person: {person} has only {len(theirs)}."
            )
        if rng is not None:
            theirs = rng.permutation(theirs)
        mask[theirs[:n]] = True
    return mask


def known_people(labels: Array | None) -> Array:
    if labels is None:
        raise ValueError("These faces have no labels. Add them with Faces(faces.images, labels).")
    return labels


def _one_for_each_image(values: ArrayLike | None, name: str, n: int) -> Array | None:
    if values is None:
        return None
    if np.shape(values) not in [(n,), (n, 1), (1, n)]:
        raise ValueError(f"There are {n} images, but {name} has shape {np.shape(values)}.")
    return np.ravel(values)


def _join(first: Array | None, second: Array | None) -> Array | None:
    """Two lists of labels or names as one. Numbers become text if the other list is text."""
    if first is None or second is None:
        return None
    are_numbers = np.issubdtype(first.dtype, np.number) and np.issubdtype(second.dtype, np.number)
    if are_numbers:
        return np.concatenate([first, second])
    return np.concatenate([first.astype(str), second.astype(str)])


def _average_squares(images: Array, side: int) -> Array:
    rows, columns = images.shape[1] // side, images.shape[2] // side
    whole_squares = images[:, : rows * side, : columns * side]
    return whole_squares.reshape(len(images), rows, side, columns, side).mean(axis=(2, 4))
