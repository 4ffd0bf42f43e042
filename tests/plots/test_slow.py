import numpy as np
import pytest

from facelab.plots import slow
from facelab.sparse_coding import drifting_gabor, grating_responses


def gabor(direction, phase):
    return drifting_gabor(direction, 0.2, patch=16, frames=1, phase=phase).ravel()


def test_tuning_maps_do_not_depend_on_a_features_sign():
    (responses,) = grating_responses(lambda X: (X @ gabor(0, 0)[:, None]) ** 2, 16)
    first, second = slow.tuning_maps(np.stack([responses, -responses]), columns=2).axes
    assert np.array_equal(first.images[0].get_array(), second.images[0].get_array())
    assert first.images[0].get_array().min() >= 0


def test_the_output_is_the_projection_at_the_angle():
    Z = np.random.default_rng(0).standard_normal((50, 2))
    assert slow.projection(Z, 90).axes[2].lines[0].get_ydata() == pytest.approx(Z[:, 1])


def test_the_window_is_drawn_round_the_pixels_that_it_shows(monkeypatch):
    monkeypatch.setattr(slow, "snapshot", lambda figure: figure)
    path = np.array([[3.0, 8.0], [4.0, 10.0]])
    frames = slow.gliding(np.zeros((30, 30)), np.zeros((2, 5, 5)), path)
    assert [figure.axes[0].patches[0].get_xy() for figure in frames] == [(7.5, 2.5), (9.5, 3.5)]
