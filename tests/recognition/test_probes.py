import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from facelab.recognition import add_noise, occlude, side_light

GREY = np.full((20, 50, 30), 0.5, dtype=np.float32)


@pytest.mark.parametrize("spoil", [side_light, occlude, add_noise])
def test_spoiled_images_are_new_repeatable_and_in_range(spoil):
    images = np.random.default_rng(0).random((3, 20, 10), dtype=np.float32)
    images.flags.writeable = False
    spoiled = spoil(images)
    assert (spoiled.shape, spoiled.dtype) == (images.shape, np.float32)
    assert 0 <= spoiled.min() <= spoiled.max() <= 1
    assert not np.array_equal(spoiled, images)
    assert_array_equal(spoiled, spoil(images))
    with pytest.raises(ValueError, match="between 0 and 1"):
        spoil(255 * images)


def test_light_runs_across_the_width():
    assert_allclose(side_light(GREY, 0, 2)[3, 7], np.linspace(0, 1, 30), atol=1e-6)


@pytest.mark.parametrize("share", [0, 0.04, 0.36, 1])
def test_occlusion_hides_its_share_of_every_image(share):
    assert_allclose((occlude(GREY, share) == 0).mean(axis=(1, 2)), share)


def test_occluders_move():
    assert len(np.unique(occlude(GREY), axis=0)) > 15


def test_noise_has_its_spread():
    assert add_noise(GREY, 0.1).std() == pytest.approx(0.1, rel=0.02)
