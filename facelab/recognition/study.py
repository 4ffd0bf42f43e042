"""Compare face codes over repeated splits, as chapter 7 does."""

from collections.abc import Mapping
from functools import partial
from typing import TypeAlias

import numpy as np
from joblib import hash as fingerprint
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator

from facelab._checks import Array, check_choice, check_count
from facelab._messages import progress_bar
from facelab._threads import own_threads
from facelab.data.faces import Faces
from facelab.recognition._trials import Condition, Trials, fixed_trials, random_trials
from facelab.recognition.architectures import ArchitectureI, ArchitectureII
from facelab.recognition.combination import Combination, combine, copy_for_metric
from facelab.recognition.comparison import Comparison
from facelab.recognition.eigenfaces import Eigenfaces
from facelab.recognition.fisherfaces import Fisherfaces
from facelab.recognition.matching import METRICS, match_ranks, similarity
from facelab.recognition.nmf_faces import NMFFaces
from facelab.recognition.probes import add_noise, occlude, side_light
from facelab.recognition.recogniser import centred_pixels

# A transformer, or the names of other codes to combine.
Code: TypeAlias = BaseEstimator | tuple[str, ...]

WELL_EXPOSED = 0.75  # A set of faces whose brightest pixel passes this has a white of 1.


def standard_codes(n_components: int | None = None) -> dict[str, BaseEstimator]:
    """Chapter 7's seven codes, and Fisherfaces. None means 40 components, or all that there are."""
    return {
        "Pixels": centred_pixels(),
        "PCA": Eigenfaces(n_components),
        "Whitened PCA": Eigenfaces(n_components, whiten=True),
        "Architecture I": ArchitectureI(n_components),
        "Architecture II": ArchitectureII(n_components),
        "I + II": combine(ArchitectureI(n_components), ArchitectureII(n_components)),
        "NMF": NMFFaces(n_components),
        "Fisherfaces": Fisherfaces(n_components),
    }


def standard_conditions() -> dict[str, Condition]:
    """The four conditions of chapter 7, at their default strengths, relative to white.

    In a dim set of faces, or one in other units, the brightest pixel stands for white.
    """
    return {
        "As photographed": np.asarray,
        "Side light": partial(_relative_to_white, side_light),
        "Occlusion": partial(_relative_to_white, occlude),
        "Noise": partial(_relative_to_white, add_noise),
    }


def _relative_to_white(spoil: Condition, images: Array) -> Array:
    peak = float(np.max(images))
    if peak == 0 or WELL_EXPOSED < peak <= 1:
        return spoil(images)
    return peak * spoil(np.divide(images, peak))


@own_threads()
def compare_codes(
    faces: Faces,
    codes: Mapping[str, Code] | None = None,
    conditions: Mapping[str, Condition] | None = None,
    n_splits: int = 10,
    n_train: int | None = None,
    metric: str = "cosine",
    seed: int = 0,
    *,
    probes: Mapping[str, Faces] | None = None,
) -> Comparison:
    """Test every code on the same random splits and the same spoiled probes.

    In each split a code learns from the gallery alone, and only the probes are spoiled. Exact
    copies of an image are left out, since a probe would be matched with itself. Near copies, such
    as a burst of shots, cannot be told from hard cases, and will flatter every code.

    Args:
        faces: At least two people must have two images. Their numbers may be uneven.
        codes: Names and transformers; the default is `standard_codes()`. A tuple of other codes'
            names stands for their combination, as in `combine`. Equal codes are fitted once.
            To keep a code that you have fitted already, wrap it in scikit-learn's
            `FrozenEstimator`.
        conditions: Names and functions that spoil images, (n, height, width); the default is
            `standard_conditions()`. Each is called once, on all of `faces.images`.
        n_splits: The number of random splits.
        n_train: Each person's images in the gallery. None takes half of each person's, rounded
            up, so someone with one image is in the gallery but is never tested.
        metric: "cosine" or "euclidean".
        seed: Chooses the splits.
        probes: Named sets of probes, in place of splits and conditions. All of `faces` is then the
            gallery, and each set is reported as a condition.

    >>> from facelab.data import load_orl
    >>> codes = {"PCA": Eigenfaces(20), "Whitened": Eigenfaces(20, whiten=True)}
    >>> study = compare_codes(load_orl().shrink(4), codes, n_splits=3)
    >>> study.difference("Whitened", "PCA", "Side light").low > 0
    True
    """
    check_count(n_splits, "n_splits")
    check_choice(metric, "metric", METRICS)
    transformers = _as_transformers(standard_codes() if codes is None else codes)
    if probes is None:
        conditions = standard_conditions() if conditions is None else conditions
        _check_named(conditions, "conditions")
        trials = random_trials(faces, conditions, n_splits, n_train, seed)
    else:
        if conditions is not None or n_train is not None:
            raise ValueError("With probes there are no splits or conditions: leave those out.")
        _check_named(probes, "probes")
        trials = fixed_trials(faces, probes)

    ranks, matches = _run(trials, list(transformers.values()), metric)
    return Comparison(
        faces=trials.faces,
        codes=tuple(transformers),
        conditions=tuple(trials.images),
        is_probe=ranks[0].any(axis=0),
        ranks=ranks,
        matches=matches,
        n_repeats=trials.n_repeats,
        metric=metric,
    )


def _run(trials: Trials, codes: list[BaseEstimator], metric: str) -> tuple[Array, Array]:
    """The `ranks` and `matches` of a Comparison."""
    faces = trials.faces
    ranks = np.zeros((len(codes), len(trials.images), len(trials.splits), len(faces)), dtype=int)
    matches = np.full_like(ranks, -1)
    with progress_bar(len(trials.splits), "Splits") as bar:
        for split_number, split in enumerate(trials.splits):
            gallery = faces[split.gallery]
            fitter = _Fitter(gallery, metric)
            for code_number, code in enumerate(codes):
                code = fitter.fit(code)
                gallery_codes = code.transform(gallery.data)
                for condition_number, (condition, images) in enumerate(trials.images.items()):
                    probes = split.probes[condition]
                    S = similarity(code.transform(images[probes]), gallery_codes, metric)
                    where = code_number, condition_number, split_number, probes
                    ranks[where] = match_ranks(S, gallery.labels, faces.labels[probes])
                    matches[where] = split.gallery[S.argmax(axis=1)]
            bar.update()
    return ranks, matches


class _Fitter:
    """Fits codes to one gallery. A code that comes up again is not fitted again."""

    def __init__(self, gallery: Faces, metric: str) -> None:
        self.gallery = gallery
        self.metric = metric
        self.fitted: dict[str, BaseEstimator] = {}

    def fit(self, code: BaseEstimator) -> BaseEstimator:
        if isinstance(code, Combination):
            parts = [FrozenEstimator(self.fit(part)) for part in code.codes]
            weights = code.transformer_weights
            return self._fit_a_copy(combine(*parts).set_params(transformer_weights=weights))
        try:
            key = fingerprint(code)
        except Exception:  # It holds something that cannot be pickled, such as a lambda.
            key = str(id(code))
        if key not in self.fitted:
            self.fitted[key] = self._fit_a_copy(code)
        return self.fitted[key]

    def _fit_a_copy(self, code: BaseEstimator) -> BaseEstimator:
        return copy_for_metric(code, self.metric).fit(self.gallery.data, self.gallery.labels)


def _check_named(items: object, argument: str) -> None:
    has_names = isinstance(items, Mapping) and all(isinstance(name, str) for name in items)
    if not has_names or not items:
        raise ValueError(f"{argument} must be a dict from names, as in {{'First': ...}}.")


def _as_transformers(codes: Mapping[str, Code]) -> dict[str, BaseEstimator]:
    """Replace each tuple of names by the combination of those codes."""
    _check_named(codes, "codes")
    single_codes = {name: code for name, code in codes.items() if not isinstance(code, tuple)}
    transformers = {}
    for name, code in codes.items():
        if isinstance(code, tuple):
            for part in code:
                check_choice(part, f"Each part of {name!r}", single_codes)
            transformers[name] = combine(*(single_codes[part] for part in code))
        else:
            transformers[name] = code
    return transformers
