"""95% intervals for results from repeated splits of one set of faces (chapter 7).

Every split reuses the same photographs, so splits are not fresh evidence: the usual standard error
over splits shrinks to nothing as they are added. What is uncertain is how the result would change
with other people. So people are the units here, and more splits remove only the splits' own noise.

`scores` is splits × people: each person's share of probes recognised, or a difference of two such.
`n_probes` is the number of different photographs tested, or fewer if people have uneven numbers.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from facelab._checks import Array

UPPER = 0.975


class Estimate(NamedTuple):
    """A share, or a difference of shares, and its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f} to {100 * self.high:.1f})"


def variance_of_mean(scores: Array) -> float:
    """var(people's means) / number of people + var(splits' means) / number of splits."""
    means = scores.mean(axis=0), scores.mean(axis=1)
    return float(sum(mean.var(ddof=1) / len(mean) for mean in means if len(mean) > 1))


def share_interval(scores: Array, n_probes: float) -> Estimate:
    """Wilson's interval, for n = p(1 − p) / variance independent trials, but at most `n_probes`.

    It stays between 0 and 1, and a perfect score on a few photographs still gets a wide one.
    """
    p, variance = float(scores.mean()), variance_of_mean(scores)
    n = min(n_probes, p * (1 - p) / variance) if variance > 0 else n_probes
    k = _t(scores) ** 2 / n
    middle, half = (p + k / 2) / (1 + k), np.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    return Estimate(p, float(np.clip(middle - half, 0, p)), float(np.clip(middle + half, p, 1)))


def difference_interval(scores: Array, n_probes: float) -> Estimate:
    """Student's interval for a paired difference.

    The variance includes one imagined disagreement each way, because two codes that happened to
    agree on every probe have not been shown to be equal.
    """
    d = float(scores.mean())
    half = _t(scores) * float(np.sqrt(variance_of_mean(scores) + 2 / n_probes**2))
    return Estimate(d, max(d - half, -1.0), min(d + half, 1.0))


def _t(scores: Array) -> float:
    return float(stdtrit(scores.shape[1] - 1, UPPER))
