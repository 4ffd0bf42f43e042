import numpy as np
import pytest

from facelab import recognition as rec
from facelab.data.faces import Faces

from .laws import FLOATS, _, row, uncovered

rng = np.random.default_rng(0)
WHO, PROBED = np.arange(60) % 4, np.arange(7) % 4
X = rng.exponential(size=(60, 3)) ** 2 @ rng.exponential(size=(3, 48)) ** 2 + rng.random((60, 48))
NEW, IMAGES, S = X[:7] + rng.random((7, 48)), rng.random((60, 6, 8)), rng.normal(size=(7, 60))
PAIRS = {"checked": 2, "order": [(0, 0), (_, 0, 1), (1, 1, _)], "sign": (-1, -1, 1)}
RANKS = {"single": False, "scale": (1, 0)}


def code_rows(f, *options, power, **laws):
    def via(f, X, new):
        return f(*options).fit(X).transform(new)

    return row(f, X, NEW, via=via, checked=2, tol=1e-2, scale=(1, 1, power), **laws)


def fisher(f, X, new, y):
    return f(5).fit(X, y).transform(new)


def compare(f, images):
    return f(Faces(images, WHO), {"PCA": rec.Eigenfaces(3)}, {"Plain": np.asarray}, 1).ranks


TABLE = [
    *row(rec.unit_length, X, scale=(1, 0), sign=(-1, -1), order=(1, 1), zero=[(0, 0), (1, 1)]),
    *row(rec.cosine, NEW, X, scale=[(1, -1, 0), (1, 1, 0)], zero=[(0, 0), (1, 1, _)], **PAIRS),
    *row(rec.euclidean, NEW, X, scale=(1, 1, 1), zero=(1, 1, _), **PAIRS),
    *row(rec.similarity, NEW, X, "euclidean", scale=(1, 1, 1), **PAIRS),
    *row(rec.identify, S, WHO, order=[(0, 0), (1, 0, _)], **RANKS),
    *row(rec.match_ranks, S.round(), WHO, PROBED, order=[(0, _, 0, 0), (1, 0, _)], **RANKS),
    *row(rec.cumulative_match, S.round(), WHO, PROBED, order=[(0, _, 0, _), (1, 0, _)], **RANKS),
    *row(
        rec.discriminability, X, WHO, sign=(-1, 1), order=[(0, 0, _), (1, 0)], zero=(1, 0), **RANKS
    ),
    *row(rec.side_light, IMAGES, order=(0, 0), zero=[(0, 0), (1, 1)]),
    *row(rec.occlude, IMAGES),
    *row(rec.add_noise, IMAGES),
    *code_rows(rec.Eigenfaces, 3, power=1, sign=(-1, -1, -1), order=(0, _), zero=(1, 1, _)),
    *code_rows(rec.Eigenfaces, 3, True, power=0, order=(1, 1, _)),
    *code_rows(rec.ArchitectureI, 3, power=1, sign=(-1, -1, -1), order=[(0, _), (1, 1, _)]),
    *code_rows(rec.ArchitectureII, 3, power=0, sign=(-1, -1, 1), order=(0, _), zero=(1, 1, _)),
    *code_rows(rec.NMFFaces, 3, "fast", 5, 10, power=1, order=(_, 0, 0), zero=(_, 0, 0)),
    *code_rows(rec.combine, rec.Eigenfaces(2), rec.Eigenfaces(3, True), power=0, order=(0, _)),
    *row(
        rec.centred_pixels,
        X,
        via=lambda f, X: f().fit_transform(X),
        checked=0,
        scale=(1, 1),
        sign=(-1, -1),
        zero=(1, 1),
    ),
    *row(
        rec.Recogniser,
        X,
        NEW,
        WHO,
        via=lambda f, X, new, y: f().fit(X, y).similarities(new),
        checked=2,
        scale=(1, 1, 0),
        sign=(-1, -1, 1),
        order=(0, _, 0, 1),
        zero=(1, 1, _),
    ),
    *row(rec.compare_codes, IMAGES, via=compare, order=(1, _), single=False),
    *row(rec.roc, S, WHO, PROBED, via=lambda f, *a: f(*a).false_reject, order=(1, 0, _), **RANKS),
    *row(
        rec.Fisherfaces,
        X,
        NEW,
        WHO,
        via=fisher,
        checked=2,
        tol=1e-2,
        scale=(1, 1, 0),
        order=(0, _, 0, _),
    ),
]


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_tie_counts_against_the_true_person(dtype):
    assert rec.match_ranks(np.ones(S.shape, dtype), WHO, PROBED).tolist() == [4] * 7


@pytest.mark.parametrize("law", TABLE)
def test_law(law):
    law()


def test_every_export_is_in_the_table():
    assert uncovered(rec, TABLE) == {
        "Comparison",
        "Estimate",
        "ROC",
        "standard_codes",
        "standard_conditions",
    }
