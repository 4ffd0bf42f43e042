"""Slow feature analysis (Wiskott and Sejnowski 2002): what changes least in a changing signal."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from facelab._checks import Array, as_floats, check_amount, check_count
from facelab._correlation import neighbour_correlation
from facelab._threads import gram, matmul, own_threads
from facelab.pca import whitening_axes

__all__ = ["SlowFeatures", "expand", "sfa", "slowness"]

MAX_TERMS = 3000


def expand(X: Array, degree: int) -> Array:
    """The signals x_i and, for degree 2, every product x_i·x_j with i ≤ j, along the last axis.

    >>> expand(np.array([[2, 3]]), degree=2)
    array([[2, 3, 4, 6, 9]])
    """
    if degree not in (1, 2):
        raise ValueError(f"degree must be 1 or 2, not {degree}.")
    if degree == 1:
        return X
    if X.dtype.kind in "bu":  # Products of 8-bit pixels would wrap round.
        X = X.astype(np.int64)
    i, j = np.triu_indices(X.shape[-1])
    return np.concatenate([X, X[..., i] * X[..., j]], axis=-1)


def slowness(Y: ArrayLike, dt: float = 1.0) -> Array:
    """Δ(y) = ⟨ẏ²⟩ / var(y) for each signal. Smaller is slower.

    A sinusoid of angular frequency ω gives ω², and white noise 2 / dt².

    Args:
        Y: (time, signals), or (clips, time, signals).
        dt: The time between samples.
    """
    clips = _as_clips(Y, "Y")
    check_amount(dt, "dt", zero_allowed=False)
    if clips.shape[1] < 2 or not np.ptp(clips, axis=(0, 1)).all():
        raise ValueError("Slowness needs at least 2 time steps, and signals that are not constant.")
    Y = clips / np.abs(clips).max(axis=(0, 1)).astype(np.float64)  # so that no square overflows
    change = np.mean(np.diff(Y, axis=1) ** 2, axis=(0, 1)) / dt**2
    return (change / Y.var(axis=(0, 1))).astype(clips.dtype)


@dataclass(frozen=True, eq=False, repr=False)
class SlowFeatures:
    """What `sfa` found: y = (expand((x − mean) @ projection) − expanded_mean) @ weights.

    Attributes:
        features: (time, n_features), slowest first: uncorrelated, with mean 0 and variance 1.
            For clips it is (clips, time, n_features).
        slowness: (n_features,), each feature's ⟨ẏ²⟩.
        degree: 1 or 2.
        mean: (signals,).
        projection: (signals, components), which spheres the input.
        expanded_mean: (terms,).
        weights: (terms, n_features). For degree 1, `projection @ weights` are the linear filters.
    """

    features: Array
    slowness: Array
    degree: int
    mean: Array
    projection: Array
    expanded_mean: Array
    weights: Array

    @own_threads()
    def transform(self, X: ArrayLike) -> Array:
        """The same features of new data, (time, signals) or (clips, time, signals).

        Each moment's features depend on that moment alone, so a single row will do.
        """
        clips = _as_clips(X, "X")
        if clips.shape[2] != len(self.mean):
            raise ValueError(f"X has {clips.shape[2]} signals, but the fit had {len(self.mean)}.")
        terms = expand((clips - self.mean) @ self.projection, self.degree)
        features = ((terms - self.expanded_mean) @ self.weights).astype(clips.dtype)
        return features if np.ndim(X) == 3 else features[0]

    def __repr__(self) -> str:
        signals, n_features = len(self.mean), len(self.slowness)
        return f"SlowFeatures({n_features} of degree {self.degree}, from {signals} signals)"


@own_threads()
def sfa(
    X: ArrayLike,
    n_features: int = 1,
    degree: int = 2,
    *,
    n_components: int | None = None,
    dt: float = 1.0,
) -> SlowFeatures:
    """Find the functions y(x) that minimise ⟨ẏ²⟩, with unit variance and no correlation.

    Expand, centre, sphere, and take the directions in which the time derivative has least
    variance. Explained in "Slow features".

    Args:
        X: (time, signals). Or separate clips, (clips, time, signals), in which case the jump from
            one clip to the next does not count as change.
        n_features: How many features.
        degree: 1 for linear functions of the signals, 2 for quadratic ones.
        n_components: First reduce X to this many principal components. n signals make
            n(n + 3)/2 quadratic terms. There may be at most 3,000 terms (76 signals), and there
            should be many more time steps than terms.
        dt: The time between samples. It sets only the units of `slowness`.

    Neither of these signals is slow, but x₁ − x₂² = sin t is:

    >>> t, dt = np.linspace(0, 2 * np.pi, 5000, retstep=True)
    >>> X = np.column_stack([np.sin(t) + np.cos(11 * t) ** 2, np.cos(11 * t)])
    >>> sfa(X, n_features=2, dt=dt).slowness.round()
    array([  1., 121.])
    """
    clips = _as_clips(X, "X")
    check_count(n_features, "n_features")
    check_count(degree, "degree")
    check_amount(dt, "dt", zero_allowed=False)
    if degree > 2:
        raise ValueError(f"degree must be 1 or 2, not {degree}.")
    if clips.shape[1] < 3:
        raise ValueError(f"X needs at least 3 time steps, but has {clips.shape[1]}.")
    if isinstance(X, np.ndarray) and X.ndim == 3:
        _refuse_a_video(clips)
    samples = clips.reshape(-1, clips.shape[2])
    mean = samples.mean(axis=0, dtype=float).astype(samples.dtype)
    projection = _input_projection(samples, n_components)
    n_clips, n_times, _ = clips.shape
    _check_terms(projection.shape[1], degree, n_changes=n_clips * (n_times - 1))

    terms = expand((samples - mean) @ projection, degree)
    expanded_mean = terms.mean(axis=0, dtype=float).astype(terms.dtype)
    # whitening_axes divides by n − 1, but a feature's variance is its plain mean square.
    sphering = whitening_axes(terms, terms.dtype) * np.sqrt(len(terms) / (len(terms) - 1))
    n_terms, n_independent = sphering.shape
    if n_features > n_independent:
        raise ValueError(
            f"n_features is {n_features}, but X has only {n_independent} independent functions of "
            f"degree {degree}."
        )
    changes = np.diff(terms.reshape(n_clips, n_times, n_terms), axis=1).reshape(-1, n_terms)
    _, directions = np.linalg.eigh(sphering.T @ gram(changes) @ sphering)  # the slowest first
    weights = (sphering @ directions[:, :n_features]).astype(terms.dtype)

    features = matmul(terms - expanded_mean, weights)
    signs = _first_large_signs(features)
    features, weights = features * signs, weights * signs
    if np.ndim(X) == 3:
        features = features.reshape(n_clips, n_times, n_features)
    deltas = slowness(features, dt)
    return SlowFeatures(features, deltas, degree, mean, projection, expanded_mean, weights)


def _first_large_signs(features: Array) -> Array:
    """A feature's sign is free. Fixing it makes every computer draw the same picture."""
    first_large = np.argmax(np.abs(features) > 0.5, axis=0)
    return np.sign(features[first_large, np.arange(features.shape[1])])


def _as_clips(X: ArrayLike, name: str) -> Array:
    if np.ndim(X) == 3:
        return as_floats(X, name, ("clips", "time", "signals"))
    return as_floats(X, name, ("time", "signals"))[None]


def _refuse_a_video(clips: Array) -> None:
    """Separate clips have little to do with each other. The frames of a video are nearly alike."""
    centred = clips - clips.mean(axis=(0, 1))
    between_clips = neighbour_correlation(centred, axis=0)
    between_times = neighbour_correlation(centred, axis=1)
    between_signals = neighbour_correlation(centred, axis=2)
    are_like_pictures = between_clips > 0.3 and between_signals > 0.3
    # In a video, the first axis is about as smooth as the other two.
    change_between_clips = 1 - between_clips
    change_within_a_clip = 1 - min(between_times, between_signals)
    are_like_frames = change_between_clips < 3 * change_within_a_clip
    if are_like_pictures and are_like_frames:
        raise ValueError(
            f"X, of shape {clips.shape}, looks like a video, and sfa takes clips × time × signals. "
            "Pass video.reshape(len(video), -1). If these really are clips, pass list(X)."
        )


def _input_projection(samples: Array, n_components: int | None) -> Array:
    """Sphere the input. That changes no feature, but keeps the products well scaled."""
    ranges = np.ptp(samples, axis=0)
    if not ranges.any():
        raise ValueError("X is constant: nothing in it changes, slowly or otherwise.")
    if n_components is None:
        # Rounding is relative to a signal's size, so put every signal on the same footing.
        units = np.abs(samples).max(axis=0)
    else:
        # Principal components compare the signals' variances, so all must keep one unit.
        check_count(n_components, "n_components")
        units = np.full_like(ranges, ranges.max())
    units[ranges == 0] = np.inf  # Dividing by this leaves a constant signal out.
    axes = whitening_axes(samples / units, samples.dtype)[:, :n_components]
    return (axes / units[:, None]).astype(samples.dtype)


def _check_terms(signals: int, degree: int, n_changes: int) -> None:
    terms = signals if degree == 1 else signals * (signals + 3) // 2
    problem = f"{signals} independent signals make {terms:,} terms of degree {degree}"
    if terms > MAX_TERMS:
        raise ValueError(f"{problem}, and the limit is {MAX_TERMS:,}. Set n_components.")
    if terms >= n_changes:
        raise ValueError(
            f"{problem}, enough to fit any curve with only {n_changes} steps in time. "
            "Check that X is time × signals, then give more steps or set n_components."
        )
