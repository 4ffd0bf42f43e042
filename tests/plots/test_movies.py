import numpy as np
import pytest

from facelab.plots import movies, slow
from facelab.plots.canvas import rasterise
from facelab.sparse_coding import drifting_gabor, random_bases, synthesize, untile


@pytest.fixture
def unfrozen(monkeypatch):
    """Makes movies yield the figure that they draw on, so that its artists can be read."""
    monkeypatch.setattr(movies, "snapshot", lambda figure: figure)


def shown(figure):
    return [np.ma.filled(image.get_array(), np.nan) for ax in figure.axes for image in ax.images]


def test_slit_scan_lays_down_the_marked_row_one_frame_at_a_time(unfrozen):
    video = np.random.default_rng(0).random((4, 6, 8))
    scans = [shown(figure) for figure in movies.slit_scan(video, row=2)]
    for t, (frame, history) in zip([3, 0, 1, 2], scans, strict=True):
        assert np.array_equal(frame, video[t])
        assert np.array_equal(history[: t + 1], video[: t + 1, 2])
        assert np.isnan(history[t + 1 :]).all()


def test_in_between_pictures_pass_through_the_true_frames():
    bases = random_bases(2, patch=4, frames=3)
    pictures = movies.in_between(bases, steps=3)
    assert np.allclose(pictures[:, 3::3], bases)
    assert not pictures[:, 0].any()


def test_a_basis_keeps_one_scale_and_plays_forwards(unfrozen):
    basis = np.array([1.0, -4.0, 2.0]).reshape(1, 3, 1, 1) * np.ones((2, 2))
    levels = [np.nanmean(shown(figure)[0]) for figure in movies.play_bases({"": basis}, steps=1)]
    assert levels == pytest.approx([-1, 0.5, 0, 0.25], abs=1e-3)


def test_frames_are_of_one_size_and_differ():
    groups = {"$a": random_bases(4, patch=4, frames=2), "dead": np.zeros((2, 2, 6, 6))}
    pictures = [rasterise(figure) for figure in movies.play_bases(groups, steps=1)]
    assert len({picture.size for picture in pictures}) == 1
    assert len({picture.tobytes() for picture in pictures}) == 3


@pytest.mark.parametrize("name", ["slit_scan", "play_bases", "play_spikes", "gliding"])
def test_frames_kept_in_a_list_are_those_that_were_drawn(name, monkeypatch):
    rng = np.random.default_rng(0)
    bases, a = random_bases(2, patch=4, frames=2), rng.normal(0, 5, (2, 4, 2))
    video = rng.random((3, 4, 8))
    module, *arguments = {
        "slit_scan": (movies, video, 1),
        "play_bases": (movies, {"": bases}, 2, 1),
        "play_spikes": (movies, video, video, a, bases),
        "gliding": (slow, video[0], video, np.eye(3, 2)),
    }[name]
    kept = list(getattr(module, name)(*arguments))
    monkeypatch.setattr(module, "snapshot", rasterise)
    assert [rasterise(frame) for frame in kept] == list(getattr(module, name)(*arguments))
    assert len({rasterise(frame).tobytes() for frame in kept}) == 3


def test_sets_of_different_lengths_are_refused():
    groups = {"a": random_bases(1, frames=2), "b": random_bases(1, frames=3)}
    with pytest.raises(ValueError, match="same number of frames"):
        next(movies.play_bases(groups))


@pytest.mark.parametrize("direction", [0, 45, 90, 200])
def test_a_stroke_lies_along_the_stripes_and_travels_with_its_basis(direction):
    bases = drifting_gabor(direction, speed=1, frames=3, width=1.5)[None]
    a = np.zeros((6, 8, 1))
    a[5, 2 + 1, 0] = -7  # starts at frame 1, in the second row and third column
    drawn = movies.strokes(a, bases, width=30)
    assert [len(lines) for lines, _ in drawn] == [0, 1, 1, 1, 0, 0]
    ends = np.concatenate([lines for lines, _ in drawn])
    heading = np.array([np.cos(np.radians(direction)), -np.sin(np.radians(direction))])
    assert np.allclose(ends[1].mean(axis=0), [24.5, 14.5], atol=0.05)
    assert np.allclose(np.diff(ends.mean(axis=1), axis=0), heading, atol=0.1)
    assert np.allclose((ends[:, 1] - ends[:, 0]) @ heading, 0, atol=0.2)
    assert np.linalg.norm(np.concatenate([s for _, s in drawn])) == pytest.approx(7)


def test_the_rebuilt_panel_is_made_from_the_spikes(unfrozen):
    rng = np.random.default_rng(0)
    bases, a = random_bases(2, patch=4, frames=2), rng.normal(0, 5, (2, 3, 2))
    white = rng.normal(size=(2, 4, 8))
    rebuilt = [shown(figure)[-1] for figure in movies.play_spikes(white, white, a, bases)]
    assert np.allclose(rebuilt, untile(synthesize(a, bases), white.shape))
    with pytest.raises(ValueError, match="multiples of 4"):
        next(movies.play_spikes(white, white[:, :, :7], a, bases))
