"""A set of face images, with their people and their files' names."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_count, check_unmasked


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Faces:
    """Grey images of one size, and who is in each.

    Index it as an array, as in `faces[:10]` or `faces[faces.labels == "anna"]`, to get Faces.

    Args:
        images: (n, height, width), from 0 to 1, or else 8-bit or 16-bit, which is rescaled.
        labels: The person in each image, if that is known.
        names: Each image's file, if it has one.

    Attributes:
        images: (n, height, width), floats in [0, 1].
        labels: (n,), or None.
        names: (n,), or None. `load_faces` gives each file's path within the folder or zip.
    """

    images: Array
    labels: Any
    names: Any
    _whole: Any = field(default=None, init=False)  # the images whose peak is `matrix`'s unit

    def __init__(
        self, images: ArrayLike, labels: ArrayLike | None = None, names: ArrayLike | None = None
    ) -> None:
        images = as_brightness(images)
        if images.ndim != 3:
            raise ValueError(f"Faces needs images of shape (n, height, width), not {images.shape}.")
        vars(self)["images"] = images
        for name, values in ("labels", labels), ("names", names):
            if values is not None and np.shape(values) not in [
                (len(self),),
                (len(self), 1),
                (1, len(self)),
            ]:
                raise ValueError(
                    f"There are {len(self)} images, but {name} has shape {np.shape(values)}."
                )
            vars(self)[name] = None if values is None else np.ravel(values)

    def __len__(self) -> int:
        return len(self.images)

    def __repr__(self) -> str:
        people = "" if self.labels is None else f" of {len(np.unique(self.labels))} people"
        return f"Faces({len(self)} images{people}, {self.shape[0]} high by {self.shape[1]} wide)"

    def __getitem__(self, which: Any) -> "Faces":
        which = np.atleast_1d(np.arange(len(self))[which])
        parts = (None if each is None else each[which] for each in (self.labels, self.names))
        return Faces(self.images[which], *parts)._in_units_of(self._whole or self)

    @property
    def shape(self) -> tuple[int, int]:
        """One image's (height, width)."""
        return self.images.shape[1], self.images.shape[2]

    @property
    def data(self) -> Array:
        """One image a row, (n, pixels), as scikit-learn expects."""
        return self.images.reshape(len(self), self.shape[0] * self.shape[1])

    def matrix(self) -> Array:
        """NMF's V: one image a column, (pixels, n), divided by its largest value.

        Parts of one set share a unit: a selection is divided by the whole set's largest value,
        and both halves of a `split` by the training half's.
        """
        brightest = (self._whole or self).images.max(initial=0)
        if brightest == 0 or not len(self):
            raise ValueError("These faces are empty or all black, so V has no largest value.")
        return np.ascontiguousarray(self.data.T) / brightest

    def select(self, which: ArrayLike | str | Callable[[str], object]) -> "Faces":
        """The images picked out by indices, a mask, or their `names`.

        For names, give a pattern such as "*_P00A+0*", or a test of a name, which is a string.
        """
        if not (isinstance(which, str) or callable(which)):
            return self[np.asarray(which)]
        if self.names is None:
            raise ValueError("These faces have no file names to select by.")
        kept = [which(name) if callable(which) else matches(name, which) for name in self.names]
        if not any(kept):
            raise ValueError(f"No name matches {which!r}. They are like {str(self.names[0])!r}.")
        return self[np.array(kept, bool)]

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
        train = self[in_train]._in_units_of(None)
        return train, self[~in_train]._in_units_of(train)

    def shrink(self, factor: int) -> "Faces":
        """Average each `factor` × `factor` square of pixels, dropping any incomplete edge.

        >>> from facelab.data import load_orl
        >>> load_orl().shrink(2).shape
        (56, 46)
        """
        check_count(factor, "factor")
        height, width = (side // factor for side in self.shape)
        if height == 0 or width == 0:
            raise ValueError(f"factor {factor} is larger than the images, which are {self.shape}.")
        whole = self.images[:, : height * factor, : width * factor]
        squares = whole.reshape(len(self), height, factor, width, factor)
        small = replace(self, images=squares.mean(axis=(2, 4)))
        return small._in_units_of(self._whole and self._whole.shrink(factor))

    def _in_units_of(self, whole: "Faces | None") -> "Faces":
        vars(self)["_whole"] = whole
        return self


def as_brightness(images: ArrayLike) -> Array:
    """Floats from 0 to 1. Only 8-bit and 16-bit types say what white is."""
    check_unmasked(images, "images")
    images = np.asarray(images)
    if images.dtype in (np.uint8, np.uint16):
        return images / np.float32(np.iinfo(images.dtype).max)
    if images.size:
        images = as_floats(images, "images", ("",) * images.ndim)
        if images.min() < -1e-6 or images.max() > 1 + 1e-6:
            raise ValueError(
                f"The images run from {images.min():g} to {images.max():g}, and must run from 0 "
                "(black) to 1 (white). Divide them by their white, such as 255, or clip them."
            )
    return images


def matches(name: str, pattern: str) -> bool:
    """Whether a glob fits the path, or any folder or file name in it, in either letter case."""
    return fnmatch(f"/{name}/".lower(), f"*/{pattern.strip('/')}/*".lower())


def training_mask(
    labels: Array | None, n_train: int | None, rng: np.random.Generator | None
) -> Array:
    """Marks `n_train` or else half of each person's images: at random, or else the first."""
    labels = known_people(labels)
    if n_train is not None:
        check_count(n_train, "n_train")
    mask = np.zeros(len(labels), dtype=bool)
    for person in np.unique(labels):
        theirs = np.flatnonzero(labels == person)
        n = n_train or math.ceil(len(theirs) / 2)
        if n > len(theirs):
            raise ValueError(
                f"Cannot train on {n} images a person: {person} has only {len(theirs)}."
            )
        mask[(rng.permutation(theirs) if rng else theirs)[:n]] = True
    return mask


def known_people(labels: Array | None) -> Array:
    if labels is None:
        raise ValueError("These faces have no labels. Add them with Faces(faces.images, labels).")
    return labels
