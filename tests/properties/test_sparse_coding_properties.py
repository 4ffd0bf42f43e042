import numpy as np
import pytest

from facelab import sparse_coding as sc

from .laws import FLOATS, _, row, uncovered

rng = np.random.default_rng(0)
CLIPS, E = rng.normal(size=(2, 3, 5, 4, 4))
BASES, A, VIDEO = (
    sc.random_bases(4, 4, 2),
    rng.laplace(size=(3, 6, 4)),
    rng.normal(size=(8, 16, 16)),
)
GABORS = np.array([sc.drifting_gabor(d, patch=8, frames=3) for d in (20, 130, 250)])
RESPONSES, GAINS = rng.normal(size=(4, 5, 6)), 1 + rng.random(4)
LINEAR, EVEN = {"scale": (1, 1), "sign": (-1, -1)}, {"scale": (1, 0), "sign": (-1, 1)}


def lasso(f, clips, bases, sparsity):
    return f(clips, bases, "l1", sparsity, 5)


def tuning(f, bases):
    return np.column_stack([v / np.abs(v).max() for v in vars(f(bases)).values()])


TABLE = [
    *row(
        sc.synthesize,
        A,
        BASES,
        checked=2,
        order=[(0, 0), (2, 0, _)],
        zero=[(0, 0), (2, 0, _)],
        **LINEAR,
    ),
    *row(
        sc.correlate, CLIPS, BASES, checked=2, order=(_, 0, 2), zero=[(0, 0), (_, 0, 2)], **LINEAR
    ),
    *row(sc.hebbian_term, A, E, checked=2, order=(0, 0, _), zero=(2, 0), **LINEAR),
    *row(
        sc.hebbian_step,
        BASES,
        A,
        E,
        0.1,
        checked=0,
        scale=(1, 0, 1, 1),
        sign=(1, -1, -1, 1),
        order=(0, 2, 0),
    ),
    *row(sc.basis_norms, BASES * 2, scale=(1, 1), sign=(-1, 1), zero=(0, 0)),
    *row(sc.normalize, BASES, scale=(1, 0), sign=(-1, -1), order=(0, 0), zero=(0, 0)),
    *row(sc.similarity, BASES, CLIPS, checked=2, order=(0, 0), zero=(_, 0, 1), **EVEN),
    *row(sc.adapt_gains, GAINS, GAINS**2, 0.5, checked=0, scale=[(1, 1), (0, 1, 1, 0)]),
    *row(sc.l1_penalty, A, 2.0, checked=0, scale=(1, 1), sign=(-1, 1), zero=(0, 0)),
    *row(sc.cauchy_penalty, A, 2.0, 0.1, checked=0, scale=(1, 0, 1, 0), sign=(-1, 1), zero=(0, 0)),
    *row(
        sc.cauchy_slope, A, 2.0, 0.1, checked=0, scale64=(1, 0, 1, -1), sign=(-1, -1), zero=(0, 0)
    ),
    *row(sc.soft_threshold, A, 0.5, checked=0, scale=(1, 1, 1), sign=(-1, -1), zero=(0, 0)),
    *row(
        sc.cauchy_shrink,
        A,
        A / 2,
        0.5,
        0.1,
        checked=0,
        scale64=(1, 1, 2, 1, 1),
        sign=(-1, -1),
        zero=(0, 0, 0),
    ),
    *row(
        sc.ista_step,
        A,
        E,
        BASES,
        0.1,
        2.0,
        checked=0,
        scale=(1, 1, 0, 0, 1, 1),
        sign=(-1, -1, -1),
        zero=(0, 0, 0),
    ),
    *row(
        sc.cauchy_descent_step, A, E, BASES, 0.1, 2.0, checked=0, sign=(-1, -1, -1), zero=(0, 0, 0)
    ),
    *row(sc.largest_curvature, BASES, scale=(1, 2), sign=(-1, 1), order=(0, _), zero=(0, _)),
    *row(sc.infer, CLIPS, BASES, checked=2, tol=1e-2, sign=(-1, -1), order=(0, 0), zero=(0, 0)),
    *row(
        sc.infer,
        CLIPS,
        BASES,
        0.5,
        via=lasso,
        scale64=(1, 0, 1, 1),
        order=(_, 0, 2),
        zero=(_, 0, 2),
    ),
    *row(
        sc.inference_history,
        CLIPS,
        BASES,
        0.5,
        via=lambda *a: lasso(*a).total,
        checked=2,
        single=False,
        scale64=(1, 0, 1, 2),
        sign=(-1, 1),
        zero=(0, _),
    ),
    *row(
        sc.coding_cost,
        CLIPS,
        A,
        BASES,
        0.5,
        via=lambda f, *a: f(*a[:3], "l1", a[3]).total,
        checked=3,
        scale=(1, 1, 0, 1, 2),
        sign=(-1, -1, 1),
        zero=(0, 0, _),
    ),
    *row(sc.keep_largest, A, 7, order=(1, 1), zero=(0, 0), **LINEAR),
    *row(
        sc.refit_spikes,
        CLIPS,
        A * (A > 1),
        BASES,
        checked=3,
        scale=(1, 1, 1),
        sign=(-1, -1, -1),
        order=(0, 0, 0),
        zero=(0, 0, 0),
    ),
    *row(
        sc.variance_explained,
        CLIPS,
        E,
        checked=2,
        scale=(1, 1, 0),
        sign=(-1, -1, 1),
    ),
    *row(
        sc.learn_bases,
        VIDEO,
        via=lambda f, v: f(v, 4, 4, 2, n_steps=2, batch_size=4, infer_iter=3).bases,
        tol=1e-2,  # Learning amplifies rounding, even between units of 1 and 255.
        scale=(1, 0),
    ),
    *row(sc.whiten, VIDEO, scale=(1, 0), sign=(-1, -1), order=(0, 0)),
    *row(
        sc.whitening_filter, GAINS / 4, 0.4, checked=0, scale=(1, 1, 1), sign=(-1, 1), zero=(0, 0)
    ),
    *row(
        sc.amplitude_spectrum,
        VIDEO,
        via=lambda f, v: f(v)[1],
        single=False,
        scale=(1, 1),
        sign=(-1, 1),
        order=(0, _),
    ),
    *row(sc.frame_correlation, VIDEO.cumsum(axis=0), order=(1, _), **EVEN),
    *row(sc.sample_clips, VIDEO, 3, 4, 2, **LINEAR),
    *row(sc.shuffle_frames, VIDEO, zero=(1, 1), **LINEAR),
    *row(sc.tile, VIDEO, 5, zero=(0, 1), **LINEAR),
    *row(sc.untile, CLIPS, (4, 10), zero=(1, 0), **LINEAR),
    *row(sc.wandering_window, VIDEO[0], 5, 4, via=lambda f, *a: f(*a)[0], **LINEAR),
    *row(sc.measure_bases, GABORS, via=tuning, single=False, order=(0, 0), zero=(0, 0), **EVEN),
    *row(
        sc.grating_response,
        GABORS[0],
        [0, 40],
        0.2,
        1.0,
        checked=0,
        single=False,
        scale=(1, 1),
        sign=(-1, 1),
    ),
    *row(
        sc.grating_responses,
        E[0, 0],
        via=lambda f, F: f(lambda x: x @ F, 2),
        checked=0,
        single=False,
        zero=(1, 0),
        **LINEAR,
    ),
    *row(
        sc.preferred_grating,
        RESPONSES,
        via=lambda f, r: np.array(f(r)),
        checked=0,
        single=False,
        order=(2, _),
        **EVEN,
    ),
    *row(sc.phase_modulation, RESPONSES, checked=0, order=(0, _), zero=(0, _), **EVEN),
]


@pytest.mark.parametrize("dtype", FLOATS)
def test_exactly_k_tied_spikes_are_kept(dtype):
    assert np.count_nonzero(sc.keep_largest(np.sign(A).astype(dtype), 5)) == 5


@pytest.mark.parametrize("law", TABLE)
def test_law(law):
    law()


def test_every_export_is_in_the_table():
    assert uncovered(sc, TABLE) == {
        "Cost",
        "LearnedBases",
        "Tuning",
        "drifting_gabor",
        "random_bases",
    }
