import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facelab import sparse_coding as sc


@given(st.integers(0, 30))
def test_keep_largest_keeps_exactly_the_largest(k):
    a = np.random.default_rng(k).standard_normal((4, 3, 2)).T
    kept = sc.keep_largest(a, k)
    np.testing.assert_array_equal(kept[kept != 0], a[kept != 0])
    assert sorted(abs(kept[kept != 0]))[::-1] == sorted(abs(a).ravel())[::-1][:k]


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_refitting_undoes_the_lassos_shrinkage(dtype):
    bases, truth = sc.random_bases(4, 6, 3), np.zeros((2, 12, 4), dtype)
    truth[0, 4, 1], truth[0, 5, 2], truth[1, 8, 0] = 9, -7, 6
    clips = sc.synthesize(truth, bases)
    shrunk = sc.keep_largest(sc.infer(clips, bases, "l1", 2.0), 3)
    refitted = sc.refit_spikes(clips, shrunk, bases)
    np.testing.assert_allclose(refitted, truth, atol=1e-4)
    assert sc.variance_explained(clips, sc.synthesize(shrunk, bases)) < 0.95
    assert not sc.refit_spikes(clips, 0 * truth, bases).any()


def test_half_the_amplitude_explains_three_quarters_of_the_variance():
    clips = np.random.default_rng(0).standard_normal((2, 3, 4, 4))
    clips -= clips.mean()
    for offset in 0, 5:
        assert sc.variance_explained(offset + clips, offset + clips / 2) == pytest.approx(0.75)
