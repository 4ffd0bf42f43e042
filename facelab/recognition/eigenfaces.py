"""Eigenfaces: a face coded by its principal components."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from facelab.data.faces import Faces
from facelab.recognition.base import LinearCode, as_images


class Eigenfaces(LinearCode):
    """Code a face by its coefficients on the leading eigenfaces (chapter 1, "Faces as vectors").

    Args:
        n_components: How many eigenfaces. None means 40, or as many as the images hold.
        whiten: Give each coefficient unit variance over the training images, so that the first
            few, which light disturbs most, no longer outweigh the rest.

    Attributes:
        mean_: (pixels,), the mean training image.
        components_: (components, pixels), the basis images: the eigenfaces, each multiplied by
            its coefficient's standard deviation if `whiten` is set.
        filters_: (components, pixels); `code = (image - mean_) @ filters_.T`.
        explained_variance_: (components,), the variance along each eigenface.
        explained_variance_ratio_: (components,), its share of the total.

    >>> from facelab.data import load_orl
    >>> train, test = load_orl().shrink(4).split(5)
    >>> Eigenfaces(n_components=20).fit(train.data).transform(test.data).shape
    (200, 20)
    """

    def __init__(self, n_components: int | None = None, whiten: bool = False) -> None:
        self.n_components = n_components
        self.whiten = whiten

    def fit(self, X: ArrayLike | Faces, y: object = None) -> Self:
        """Learn from images, (n, pixels). Labels are not used."""
        fit = self._pca(as_images(self, X, fitting=True))
        self.mean_ = fit.mean
        self.components_ = fit.components
        self.filters_ = fit.components
        self.explained_variance_ = fit.variances
        self.explained_variance_ratio_ = fit.explained
        if self.whiten:
            # In float32, the variances of data in extreme units would overflow.
            spreads = fit.coefficients.std(axis=0, ddof=1, dtype=np.float64)
            spreads = spreads.astype(fit.components.dtype)[:, None]
            self.components_ = fit.components * spreads
            self.filters_ = fit.components / spreads
        return self
