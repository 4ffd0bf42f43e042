"""Several codes joined end to end, so that each counts equally in a match."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.pipeline import FeatureUnion, make_pipeline
from sklearn.utils.validation import validate_data

from facelab._checks import Array
from facelab._scaling import root_mean_square, unit_rows
from facelab.recognition.base import FLOATS


def combine(*codes: BaseEstimator) -> FeatureUnion:
    """Join codes so that each counts equally.

    For matching by cosine, each code is scaled to unit length. The cosine of the whole is then the
    mean of the parts' cosines. For matching by Euclidean distance, each code is divided by its
    typical length in the gallery, and the parts' squared distances add. `Recogniser` and
    `compare_codes` choose the scaling that suits their `metric`. On its own, it scales for cosines.

    The I + II classifier of chapter 7 is
    `Recogniser(combine(ArchitectureI(40), ArchitectureII(40)))`.
    """
    parts = [make_pipeline(code, EqualWeight()) for code in codes]
    return Combination([(f"code{number}", part) for number, part in enumerate(parts, start=1)])


def copy_for_metric(code: BaseEstimator, metric: str) -> BaseEstimator:
    """An unfitted copy of a code, in which every combination is scaled for this metric."""
    code = clone(code)
    for step in code.get_params(deep=True).values():
        if isinstance(step, EqualWeight):
            step.set_params(metric=metric)
    return code


class Combination(FeatureUnion):
    """What `combine` gives."""

    @property
    def codes(self) -> list[BaseEstimator]:
        return [pipeline[0] for _, pipeline in self.transformer_list]


class EqualWeight(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Scales one part of a combination, as `combine` explains."""

    def __init__(self, metric: str = "cosine") -> None:
        self.metric = metric

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        codes = validate_data(self, X, dtype=FLOATS)
        spread = root_mean_square(codes - codes.mean(axis=0))
        self.typical_length_ = float(spread * np.sqrt(codes.shape[1])) or 1.0
        return self

    def transform(self, X: ArrayLike) -> Array:
        codes = validate_data(self, X, dtype=FLOATS, reset=False)
        if self.metric == "cosine":
            return unit_rows(codes)
        return codes / self.typical_length_
