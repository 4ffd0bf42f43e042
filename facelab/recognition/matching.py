"""The equations of nearest-neighbour recognition, one function each (chapters 1 and 7).

The gallery holds the codes of known faces, and the probes those of faces to be named. Codes are
images × components. A table of similarities is probes × gallery, and larger means more alike.
"""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist

from facelab._checks import Array, as_floats, check_choice
from facelab._scaling import unit_rows
from facelab._threads import matmul

CODES = ("images", "components")
METRICS = ("cosine", "euclidean")


def unit_length(codes: ArrayLike) -> Array:
    """Each row divided by its length. A row of zeros stays as it is."""
    return unit_rows(as_floats(codes, "codes", CODES))


def cosine(probes: ArrayLike, gallery: ArrayLike) -> Array:
    """a·b / (‖a‖‖b‖) for each probe a and gallery code b.

    >>> cosine([[3, 4]], [[6, 8], [1, 0]])
    array([[1. , 0.6]])
    """
    a, b = _comparable(probes, gallery)
    return matmul(unit_rows(a), unit_rows(b).T)


def euclidean(probes: ArrayLike, gallery: ArrayLike) -> Array:
    """‖a − b‖ for each probe a and gallery code b. Negate it to get a similarity."""
    a, b = _comparable(probes, gallery)
    return cdist(a, b).astype(np.result_type(a, b))


def similarity(probes: ArrayLike, gallery: ArrayLike, metric: str = "cosine") -> Array:
    """The cosine, or for "euclidean" minus the distance: probes × gallery."""
    check_choice(metric, "metric", METRICS)
    if metric == "cosine":
        return cosine(probes, gallery)
    return -euclidean(probes, gallery)


def identify(similarities: ArrayLike, gallery_labels: ArrayLike) -> Array:
    """Name each probe after the gallery image most like it."""
    S = as_floats(similarities, "similarities", ("probes", "gallery"))
    gallery_labels = as_names(gallery_labels, S.shape[1], "gallery_labels")
    return gallery_labels[S.argmax(axis=1)]


def match_ranks(
    similarities: ArrayLike, gallery_labels: ArrayLike, probe_labels: ArrayLike
) -> Array:
    """Each probe's true person's place among the gallery's people: 1 means recognised.

    A person scores as their most similar image does. A tie counts against the true person.
    """
    S = as_floats(similarities, "similarities", ("probes", "gallery"))
    gallery_labels = as_names(gallery_labels, S.shape[1], "gallery_labels")
    probe_labels = as_names(probe_labels, len(S), "probe_labels")
    people = np.unique(gallery_labels)
    is_true = probe_labels[:, None] == people
    is_enrolled = is_true.any(axis=1)
    if not is_enrolled.all():
        stranger = probe_labels[~is_enrolled][0]
        raise ValueError(f"Person {stranger} is among the probes, but not in the gallery.")
    scores = np.column_stack([S[:, gallery_labels == person].max(axis=1) for person in people])
    true_scores = scores[is_true]
    return np.sum(scores >= true_scores[:, None], axis=1)


def cumulative_match(
    similarities: ArrayLike, gallery_labels: ArrayLike, probe_labels: ArrayLike
) -> Array:
    """The share of probes whose person is among the best k, for k = 1 to the number of people.

    >>> cumulative_match([[0.9, 0.1], [0.8, 0.3]], ["anna", "ben"], ["anna", "ben"])
    array([0.5, 1. ])
    """
    ranks = match_ranks(similarities, gallery_labels, probe_labels)
    k = np.arange(1, len(np.unique(gallery_labels)) + 1)
    return np.mean(ranks[:, None] <= k, axis=0)


def discriminability(codes: ArrayLike, labels: ArrayLike) -> Array:
    """Each component's variance between people, over its variance within a person.

    It uses the labels, so compute it on training images alone. To keep the best k components in
    a pipeline, use scikit-learn's `SelectKBest(discriminability, k=k)`.

    >>> discriminability([[0, 0], [2, 2], [4, 0], [6, 2]], ["anna", "anna", "ben", "ben"])
    array([4., 0.])
    """
    codes = as_floats(codes, "codes", CODES).astype(np.float64)
    people, who = np.unique(as_names(labels, len(codes), "labels"), return_inverse=True)
    if not 1 < len(people) < len(codes):
        raise ValueError("Discriminability needs two people, and two images of at least one.")
    own_mean = own_means(codes, who)
    between = own_mean.var(axis=0)
    within = (codes - own_mean).var(axis=0)
    is_constant = np.ptp(codes, axis=0) == 0
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(is_constant, 0, between / within)


def own_means(codes: Array, who: Array) -> Array:
    """For each code, the mean of its person's codes. `who` numbers the people from 0."""
    means = np.array([codes[who == person].mean(axis=0) for person in range(who.max() + 1)])
    return means[who]


def _comparable(probes: ArrayLike, gallery: ArrayLike) -> tuple[Array, Array]:
    a, b = as_floats(probes, "probes", CODES), as_floats(gallery, "gallery", CODES)
    if a.shape[1] != b.shape[1]:
        raise ValueError(f"The probes have {a.shape[1]} components, and the gallery {b.shape[1]}.")
    return a, b


def as_names(labels: ArrayLike, n: int, name: str) -> Array:
    labels = np.asarray(labels)
    if labels.shape != (n,):
        raise ValueError(f"{name} must name each of {n} images, but has shape {labels.shape}.")
    return labels
