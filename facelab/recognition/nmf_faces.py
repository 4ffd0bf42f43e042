"""A face coded by its weights on non-negative bases."""

import warnings
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_non_negative

from facelab._checks import Array, check_count
from facelab._scaling import unit_rows
from facelab.data.faces import Faces
from facelab.nmf import Factorisation, encode, nmf
from facelab.recognition.base import DEFAULT_COMPONENTS, FaceCode, as_images


class NMFFaces(FaceCode):
    """Code a face by its KL weights on NMF bases (chapters 5 and 7).

    NMF can double a basis and halve its weights at no cost, but a cosine between codes would
    notice. So each basis is scaled to unit length, as an eigenface is, and a weight is then the
    length of what its basis adds to the image. Training images are coded just as probes are.

    The pixels' units do not matter. Their offset does: zero is black.

    Args:
        n_components: The rank. None means 40, or as many as the images hold.
        method: "fast" or "multiplicative", as in `facelab.nmf.nmf`.
        max_iter: The most iterations in learning the bases. None gives 50 of "fast", or 3,000 of
            "multiplicative", and no warning. A few hundred faces converge in that time. A gallery
            of hardly more images than bases is stopped early on purpose. Left to run, its bases
            would become copies of its images.
        encode_iter: The updates in finding each image's weights.
        seed: Chooses the random start.

    Attributes:
        components_: (components, pixels), the basis images, those that add most first.
        mean_: (pixels,), zeros: nothing is subtracted.
        history_: The objective at the start and after each iteration.
        n_iter_: The number of iterations made.
        converged_: Whether NMF converged.

    >>> from facelab.data import load_orl
    >>> train, test = load_orl().shrink(4).split(5)
    >>> codes = NMFFaces(n_components=10).fit(train.data).transform(test.data)
    >>> codes.shape, bool(codes.min() >= 0)
    ((200, 10), True)
    """

    def __init__(
        self,
        n_components: int | None = None,
        method: str = "fast",
        max_iter: int | None = None,
        encode_iter: int = 100,
        seed: int = 0,
    ) -> None:
        self.n_components = n_components
        self.method = method
        self.max_iter = max_iter
        self.encode_iter = encode_iter
        self.seed = seed

    def fit(self, X: ArrayLike | Faces, y: object = None) -> Self:
        """Learn from non-negative images, (n, pixels). Labels are not used."""
        images = as_images(self, X, fitting=True)
        check_non_negative(images, "NMFFaces")
        check_count(self.encode_iter, "encode_iter")
        fit = self._factorise(images.T, self._rank(images))
        self.components_ = unit_rows(fit.B.T[np.argsort(-fit.shares)])
        self.mean_ = np.zeros(images.shape[1], images.dtype)
        self.history_ = fit.history
        self.n_iter_ = fit.n_iter
        self.converged_ = fit.converged
        return self

    def _factorise(self, V: Array, rank: int) -> Factorisation:
        factorise = partial(nmf, V, rank, method=self.method, seed=self.seed)
        if self.max_iter is not None:
            return factorise(max_iter=self.max_iter)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return factorise(max_iter=50 if self.method == "fast" else 3000)

    def _rank(self, images: Array) -> int:
        n_different = len({image.tobytes() for image in images})
        most = min(n_different, images.shape[1])
        if self.n_components is None:
            return min(DEFAULT_COMPONENTS, most)
        check_count(self.n_components, "n_components")
        if self.n_components > most:
            raise ValueError(
                f"Cannot find {self.n_components} components in these data "
                f"(n_samples={n_different} different images, n_features={images.shape[1]} pixels). "
                f"Set n_components to {most} or less."
            )
        return self.n_components

    def transform(self, X: ArrayLike | Faces) -> Array:
        """The weights, (n, components), of non-negative images, (n, pixels)."""
        images = as_images(self, X, fitting=False)
        check_non_negative(images, "NMFFaces")
        return encode(images.T, self.components_.T, self.encode_iter).T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
