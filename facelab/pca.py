"""Principal components, centring and sphering (chapters 1 and 2).

By default `pca` takes one sample a row, as scikit-learn does, and the other functions take one
sample a column, as ICA does. In each of them, `axis` is the axis along which the samples run.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_axis, check_count, with_samples_last
from facelab._eigen import leading_eigenvectors
from facelab._scaling import largest_magnitude
from facelab._threads import gram, matmul, own_threads

__all__ = ["PCAResult", "centre", "covariance", "pca", "sphere", "sphering_matrix"]


@dataclass(frozen=True, eq=False)
class PCAResult:
    """The directions in which a set of images varies most: data ≈ mean + R Pᵀ.

    Attributes:
        mean: (pixels,), the mean image.
        components: (m, pixels), Pᵀ: orthonormal rows, the largest entry of each positive.
        coefficients: (images, m), R: each image's position along each component.
        variances: (m,), the variance along each component, largest first.
        explained: (m,), each component's share of the total variance.
    """

    mean: Array
    components: Array
    coefficients: Array
    variances: Array
    explained: Array

    def transform(self, data: ArrayLike, axis: int = 0) -> Array:
        """The coefficients, (images, m), of new images. `axis` is the one along which those run."""
        data = _images_as_rows(data, axis)
        if data.shape[1] != len(self.mean):
            raise ValueError(
                f"data has {data.shape[1]} pixels, but the fit had {len(self.mean)}. "
                "If its images are columns, pass axis=1."
            )
        return matmul(data - self.mean, self.components.T).astype(data.dtype, copy=False)


@own_threads()
def pca(
    data: ArrayLike, n_components: int | None = None, *, at_most: bool = False, axis: int = 0
) -> PCAResult:
    """Find the principal components of `data`, images × pixels (chapter 1, "Faces as vectors").

    With A the centred data, they are the eigenvectors of AᵀA. When there are fewer images than
    pixels they come from the small Gram matrix instead: if AAᵀv = λv, then AᵀA(Aᵀv) = λ(Aᵀv).

    Args:
        data: (images, pixels).
        n_components: How many to keep. None keeps every one along which the data vary: at most
            one fewer than there are images.
        at_most: Keep fewer than `n_components` if the data hold no more, and do not refuse them.
        axis: 1 if `data` has one image a column, as NMF's V does. The result is laid out as before.

    >>> fit = pca([[0, 0], [3, 4], [6, 8]])
    >>> fit.components.round(2), fit.variances.round(2)
    (array([[0.6, 0.8]]), array([25.]))
    """
    data = _images_as_rows(data, axis)
    if n_components is not None:
        check_count(n_components, "n_components")
    n_images, n_pixels = data.shape
    mean = data.mean(axis=0, dtype=np.float64)
    A = data - mean.astype(data.dtype)
    A -= (mean - mean.astype(data.dtype)).astype(data.dtype)  # what float32 lost of the mean
    unit = largest_magnitude(A) or 1.0  # In this unit, no square can overflow.
    A /= unit
    total_square = float(np.vecdot(A, A).sum(dtype=np.float64))

    has_fewer_images = n_images < n_pixels
    eigenvalues, eigenvectors = leading_eigenvectors(A if has_fewer_images else A.T, n_components)
    uncentred_square = total_square + n_images * np.sum((mean / unit) ** 2)
    rank = _rank(eigenvalues, min(data.shape), uncentred_square, data.dtype)
    m = _number_to_keep(n_components, at_most, min(rank, n_images - 1), data.shape)
    eigenvalues, eigenvectors = eigenvalues[:m], eigenvectors[:, :m]

    if has_fewer_images:
        # Aᵀv has the length √λ.
        P = matmul(A.T, (eigenvectors / np.sqrt(eigenvalues)).astype(A.dtype))
    else:
        P = eigenvectors.astype(A.dtype)
    P = with_largest_entries_positive(P)
    return PCAResult(
        mean=mean.astype(data.dtype),
        components=np.ascontiguousarray(P.T),
        coefficients=np.ascontiguousarray(matmul(A, P) * unit),
        variances=(eigenvalues * unit**2 / (n_images - 1)).astype(data.dtype),
        explained=(eigenvalues / total_square).astype(data.dtype),
    )


def with_largest_entries_positive(columns: Array) -> Array:
    """An eigenvector's sign is free. Fixing it makes every computer draw the same picture."""
    largest = columns[np.abs(columns).argmax(axis=0), np.arange(columns.shape[1])]
    return columns * np.sign(largest)


def _images_as_rows(data: ArrayLike, axis: int) -> Array:
    check_axis(axis)
    if axis in (0, -2):
        return as_floats(data, "data", ("images", "pixels"))
    return as_floats(data, "data", ("pixels", "images")).T


def _number_to_keep(asked: int | None, at_most: bool, rank: int, shape: tuple[int, ...]) -> int:
    if rank > 0 and (asked is None or (at_most and asked > rank)):
        return rank
    if asked is not None and asked <= rank:
        return asked
    remedy = f"Set n_components to {rank} or less, or add" if rank > 0 else "Add"
    raise ValueError(
        f"Cannot find {asked or 'any'} components: these data (n_samples={shape[0]} images, "
        f"n_features={shape[1]} pixels) vary in only {rank} directions about their mean. "
        f"{remedy} images that differ from these."
    )


def centre(X: ArrayLike, axis: int = 1) -> Array:
    """Subtract from each signal its mean. X is signals × samples, or the reverse if axis=0."""
    X = with_samples_last(X, "X", axis)
    centred = X - X.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.moveaxis(centred.astype(X.dtype, copy=False), 1, axis)


def covariance(X: ArrayLike, axis: int = 1) -> Array:
    """C = XXᵀ / (samples − 1) for centred X. It is signals × signals."""
    X = centre(with_samples_last(X, "X", axis))
    if X.shape[1] < 2:
        raise ValueError("A covariance needs at least 2 samples, but X has 1.")
    return (gram(X.T) / (X.shape[1] - 1)).astype(X.dtype)


@own_threads()
def sphering_matrix(X: ArrayLike, axis: int = 1) -> Array:
    """W_z = 2·C^(−1/2), which gives X, signals × samples, the covariance 4I (chapter 2).

    The root is the symmetric one. The 2 brings the signals near the spread of a logistic density.

    Raises:
        ValueError: C has no inverse: a signal is constant, or a mixture of the others.
    """
    X = with_samples_last(X, "X", axis)
    n_signals, n_samples = X.shape
    if n_samples <= n_signals:
        raise ValueError(
            f"X has {n_signals} signals and needs more samples than that, but has {n_samples}. "
            "Transpose it if the samples run along its other axis, or reduce it with pca first."
        )
    ranges = X.max(axis=1).astype(np.float64) - X.min(axis=1)
    if not ranges.all():
        raise ValueError(f"X is rank-deficient: signal {ranges.argmin()} is constant. Remove it.")

    # Measuring each signal against its own range keeps a faint one from being lost in rounding.
    whitening = whitening_axes(X.T / ranges, X.dtype).T / ranges
    rank = len(whitening)
    if rank < n_signals:
        raise ValueError(
            f"X is rank-deficient: its {n_signals} signals vary in only {rank} directions, so some "
            f"are mixtures of the others. Remove those, or reduce X to {rank} with pca first."
        )
    # Whitening matrices differ only by a rotation. If this one is U S Vᵀ, then the symmetric one,
    # C^(−1/2), is V S Vᵀ. Multiplying by (U Vᵀ)ᵀ gives it.
    left, _, right = np.linalg.svd(whitening)
    rotation = left @ right
    return (2 * rotation.T @ whitening).astype(X.dtype)


def sphere(X: ArrayLike, axis: int = 1) -> Array:
    """Centre X, signals × samples, and multiply it by W_z. With axis=0, its rows are the samples.

    >>> X = np.random.default_rng(0).random((2, 50)).cumsum(axis=0)
    >>> np.allclose(covariance(sphere(X)), 4 * np.eye(2))
    True
    """
    X = with_samples_last(X, "X", axis)
    return np.moveaxis(matmul(sphering_matrix(X), centre(X)), 1, axis)


def whitening_axes(samples: Array, stored_as: np.dtype) -> Array:
    """S such that `samples @ S` has the covariance I, with the largest variance first.

    Directions with no variance beyond rounding are left out, so S may have fewer columns than rows.
    """
    mean = samples.mean(axis=0, dtype=np.float64)
    C = gram(samples - mean.astype(samples.dtype)) / (len(samples) - 1)
    variances, E = np.linalg.eigh(C)
    variances, E = variances[::-1], E[:, ::-1]  # the largest first
    rank = _rank(variances, len(C), variances.sum() + mean @ mean, stored_as)
    return E[:, :rank] / np.sqrt(variances[:rank])


def _rank(eigenvalues: Array, size: int, uncentred_square: float, stored_as: np.dtype) -> int:
    """How many eigenvalues of a size × size matrix stand above rounding."""
    rounding_in_data = float(np.finfo(stored_as).eps) ** 2 * uncentred_square
    rounding_in_solver = 10 * size * np.finfo(np.float64).eps * eigenvalues.max()
    return int(np.sum(eigenvalues > rounding_in_data + rounding_in_solver))
