import warnings
from functools import partial

import numpy as np
import pytest
from sklearn.metrics import r2_score

from facelab import sparse_coding as sc
from facelab.data import load_example_video, load_photographs, load_precomputed_bases, load_video
from facelab.sparse_coding._schedule import Schedule, recentre
from facelab.sparse_coding.clips import uncut_starts
from facelab.sparse_coding.footage import ClipSampler

PRIORS = ["cauchy", "l1"]
learn_small = partial(sc.learn_bases, n_bases=8, patch=6, frames=3, n_steps=30, batch_size=8)


@pytest.fixture(scope="module")
def movie():
    return sc.whiten(load_video())


def planted(seed):
    rng = np.random.default_rng(seed)
    bases = sc.random_bases(6, 5, 3, seed=100 + seed)
    a = rng.standard_normal((1, 3000, 6)) * (rng.random((1, 3000, 6)) < 0.03)
    video = sc.synthesize(a, bases)[0]
    return (video + 0.1 * video.std() * rng.standard_normal(video.shape)).astype("f4"), bases


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("seed", range(3))
def test_planted_bases_are_recovered_up_to_sign_order_and_shift(prior, seed):
    video, truth = planted(seed)
    fit = sc.learn_bases(video, 6, 5, 3, prior, seed, n_steps=300, batch_size=24, infer_iter=12)
    match = sc.similarity(truth, fit.bases)
    assert match.max(axis=1).min() > 0.98
    assert len(set(match.argmax(axis=1))) == 6


def test_similarity_ignores_only_sign_order_and_shift():
    bases = np.pad(sc.random_bases(4, 8, 3), ((0, 0), (0, 1), (0, 0), (0, 0)))
    match = sc.similarity(bases, -2 * np.roll(bases, 1, axis=1)[::-1])[:, ::-1]
    np.testing.assert_allclose(np.diag(match), 1)
    assert (match - np.eye(4)).max() < 0.3


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("units", [2.0**-80, 2.0**80])
def test_units_do_not_matter(movie, prior, units):
    fit = learn_small(movie * units, prior=prior)
    np.testing.assert_allclose(fit.bases, learn_small(movie, prior=prior).bases, atol=1e-5)
    assert fit.scale == pytest.approx(units, rel=1e-4)


@pytest.mark.parametrize("prior", PRIORS)
@pytest.mark.parametrize("rate", [0.2, 1e6])
def test_learning_lowers_the_held_out_cost_even_at_a_wild_rate(movie, prior, rate):
    fit = learn_small(movie[:200], prior=prior, rate=rate, n_steps=60)
    clips = sc.sample_clips(movie[200:], 50, patch=6)
    before, after = (
        sc.inference_history(clips, b, prior).total[-1] for b in fit.snapshots[[0, -1]]
    )
    assert after < 0.9 * before
    np.testing.assert_allclose(sc.basis_norms(fit.bases), 1, rtol=1e-5)


def test_bases_grow_without_control(movie):
    fit = learn_small(movie, prior="l1", control="none")
    lengths = [sc.basis_norms(bases).mean() for bases in fit.snapshots]
    assert np.all(np.diff(lengths) > 0)
    assert lengths[-1] > 1.5


def test_gain_control_settles_where_the_variance_meets_its_target():
    gains, signal = np.ones(3), np.array([0.5, 2.0, 8.0])
    for _ in range(400):
        gains = sc.adapt_gains(gains, signal / gains**2, target=2.0)
    np.testing.assert_allclose(gains, [0.5, 1, 2], rtol=1e-4)
    np.testing.assert_allclose(sc.basis_norms(sc.normalize(sc.random_bases(3), gains)), gains)


@pytest.mark.parametrize("prior", PRIORS)
def test_dead_and_repeated_bases_are_revived(prior):
    video, truth = planted(0)
    damaged = truth.copy()
    damaged[4], damaged[5] = 0, -truth[0]
    fit = sc.learn_bases(video, init=damaged, prior=prior, n_steps=240, batch_size=24)
    assert fit.revived >= 1
    assert sc.similarity(truth, fit.bases).max(axis=1).min() > 0.98


def test_idle_bases_are_the_unused_and_the_later_twin():
    bases = sc.random_bases(4)
    bases[3] = -bases[1]
    schedule = Schedule(n_steps=100, rate=0.1, n_bases=4)
    schedule.usage[:] = 1e-3, 1, 1, 1
    repaired = schedule.repair(10, bases, residual=sc.random_bases(3, frames=8, seed=1))
    assert (repaired != bases).any(axis=(1, 2, 3)).tolist() == [True, False, False, True]


def test_recentring_moves_only_lopsided_bases():
    profiles = np.array([[0.0, 1, 1], [1, 1, 0], [1, 1, 1], [0, 1, 0]])
    moved = recentre(profiles[:, :, None, None])[:, :, 0, 0]
    assert moved.tolist() == [[1, 1, 0], [0, 1, 1], [1, 1, 1], [0, 1, 0]]


def test_learning_resumes_from_saved_bases(movie, tmp_path):
    first = learn_small(movie, prior="l1")
    np.save(tmp_path / "bases.npy", first.bases)
    saved = np.load(tmp_path / "bases.npy", mmap_mode="r")
    second = sc.learn_bases(movie, init=saved, prior="l1", n_steps=5, batch_size=8)
    np.testing.assert_allclose(second.snapshots[0], first.bases, atol=1e-6)
    assert second.history.total[0] < first.history.total[0]  # the same seed, so the same batch


def test_snapshots_callback_and_history_tell_one_story(movie):
    seen = {}
    fit = learn_small(movie, callback=seen.__setitem__)
    assert list(seen) == list(range(31))
    assert fit.snapshot_steps[[0, -1]].tolist() == [0, 30]
    np.testing.assert_array_equal(fit.snapshots, [seen[s] for s in fit.snapshot_steps])
    np.testing.assert_array_equal(fit.snapshots[-1], fit.bases)
    assert fit.history.fit.shape == fit.history.penalty.shape == (31,)
    assert fit.bases.dtype == np.float32


def test_the_seed_decides_the_result(movie):
    first, again, other = (learn_small(movie, seed=seed, n_steps=3).bases for seed in (1, 1, 2))
    np.testing.assert_array_equal(first, again)
    assert not np.allclose(first, other)


@pytest.mark.parametrize("prior", PRIORS)
def test_one_frame_a_basis_learns_edges_from_photographs(prior):
    photographs = sc.whiten(load_photographs())
    fit = sc.learn_bases(photographs, 32, 8, 1, prior, n_steps=120, infer_iter=10)
    start, end = (sc.measure_bases(bases) for bases in fit.snapshots[[0, -1]])
    assert np.median(start.orientedness) < 0.2 < 0.6 < np.median(end.orientedness)
    assert np.median(end.spread) < 0.9 * np.median(start.spread)


@pytest.mark.full  # Chapter 9 checks the same claim.
@pytest.mark.parametrize("prior", PRIORS)
def test_the_defaults_learn_drifting_edges(movie, prior):
    tuning = sc.measure_bases(sc.learn_bases(movie, prior=prior).bases)
    assert tuning.drift_share >= 0.6
    assert np.median(tuning.orientedness) > 0.6


def test_the_precomputed_bases_drift_and_code_another_film():
    bases = load_precomputed_bases()
    np.testing.assert_allclose(sc.basis_norms(bases), 1, rtol=1e-5)
    assert sc.measure_bases(bases).drift_share >= 0.6
    clips = sc.sample_clips(sc.whiten(load_example_video("realshort")), 8, patch=12)
    learned, random = (
        sc.inference_history(clips, b).total[-1] for b in (bases, sc.random_bases(200, 12, 7))
    )
    assert learned < 0.8 * random


NOISE = np.random.default_rng(0).standard_normal((20, 12, 12))


@pytest.mark.parametrize(
    ("video", "options", "message"),
    [
        (NOISE[:4], {}, "too short"),
        (NOISE[:, :8], {}, "too small"),
        (np.ones_like(NOISE), {}, "blank"),
        (NOISE * np.nan, {}, "NaN"),
        (NOISE[0], {}, "3-D"),
        (NOISE, {"n_bases": 0}, "n_bases"),
        (NOISE, {"clip_length": 3}, "clip_length must be at least 5"),
        (NOISE, {"init": sc.random_bases(4), "frames": 3}, "frames is 3, but init"),
        (NOISE, {"prior": "l1", "sparsity": 1e3, "n_steps": 2}, "Nothing was learned"),
    ],
)
def test_bad_input_is_explained(video, options, message):
    with pytest.raises(ValueError, match=message):
        sc.learn_bases(video, **options)


def test_a_fit_codes_new_clips_with_its_own_prior_and_units(movie):
    clips = sc.sample_clips(movie, 16, patch=6, length=8)
    fit = learn_small(0.1 * movie, prior="l1", sparsity=0.8)
    expected = sc.infer(clips, fit.bases, "l1", 0.8)
    np.testing.assert_allclose(fit.infer(0.1 * clips), 0.1 * expected, atol=2e-3)
    for other_units in 0.01 * clips, 25.5 * clips:
        with pytest.raises(ValueError, match="same units"):
            fit.infer(other_units)
    with pytest.raises(ValueError, match="same units"):
        sc.infer(0.1 * clips, fit.bases)


def test_unwhitened_pictures_are_refused_unless_a_sparsity_is_given(orl):
    for pictures in load_photographs(), load_video(), orl.images:
        for raw in pictures, pictures - pictures.mean():
            with pytest.raises(ValueError, match=r"not been whitened.*give a sparsity"):
                learn_small(raw, frames=1)
        assert learn_small(sc.whiten(pictures, cutoff=0.1), frames=1, n_steps=1)
    fit = learn_small(orl.images, frames=1, sparsity=0.1, n_steps=2)
    assert fit.infer(sc.sample_clips(orl.images, 10, 6, 1)).any()


def test_an_unwhitened_film_is_not_coded_by_default(movie):
    fit = learn_small(movie, n_steps=2)
    clips = sc.sample_clips(load_video(), 20, patch=6, length=8)
    for code in fit.infer, partial(sc.infer, bases=fit.bases):
        with pytest.raises(ValueError, match="not been whitened"):
            code(clips)
    reconstruction = sc.synthesize(sc.infer(clips, fit.bases, sparsity=0.1), fit.bases)
    expected = r2_score(clips.ravel(), reconstruction.ravel())
    assert sc.variance_explained(clips, reconstruction) == pytest.approx(expected, rel=1e-4)


def test_a_noisy_vertical_grating_is_an_ordinary_film():
    noise = np.random.default_rng(0).normal(0, 0.1, (20, 40, 40))
    white = sc.whiten(np.sin(2 * np.pi * 0.25 * np.arange(40)) + noise)
    assert learn_small(white, frames=1, n_steps=2).infer(sc.tile(white[:1], 6)).any()


def test_with_no_seed_each_run_differs(movie):
    first, second = (learn_small(movie, seed=None, n_steps=2).bases for _ in range(2))
    assert not np.allclose(first, second)


def test_weighted_draws_of_still_patches_average_to_the_whole_stack(movie):
    clips, weights = ClipSampler(movie, 6, 1, 0).draw(20_000)
    every = np.lib.stride_tricks.sliding_window_view(movie, (1, 6, 6))[::3, ::3, ::3]
    sizes = np.abs(clips).mean(axis=(1, 2, 3))
    assert np.mean(weights * sizes) == pytest.approx(np.abs(every).mean(), rel=0.03)
    assert sizes.mean() > 1.5 * np.abs(every).mean()


def test_clips_come_from_where_things_move(movie):
    half_still = movie[30:90].copy()
    half_still[:, :, :90] = half_still[0, :, :90]
    clips = ClipSampler(half_still, 6, 4, 0).draw(1000)[0]
    assert np.mean(np.ptp(clips, axis=1).any(axis=(1, 2))) > 0.99


def test_no_clip_crosses_a_cut():
    shots = np.random.default_rng(0).standard_normal((6, 30, 30)).repeat(10, axis=0)
    for clips in sc.sample_clips(shots, 300, 6, 4), ClipSampler(shots, 6, 4, 0).draw(300)[0]:
        assert not np.ptp(clips, axis=1).any()


def test_fast_motion_is_no_cut(movie):
    assert len(uncut_starts(movie, 2)) == len(movie) - 1


def test_footage_that_cannot_give_moving_bases_says_so(movie):
    with pytest.warns(UserWarning, match="bases drift.*more of it moves"):
        learn_small(movie[:1].repeat(20, axis=0))
    with pytest.warns(UserWarning, match="bases drift.*slowly and steadily"):
        learn_small(sc.shuffle_frames(movie))
    with warnings.catch_warnings(action="error"):
        learn_small(movie, n_steps=2)


@pytest.mark.slow
def test_real_cuts_are_found_and_a_still_film_is_reported(reference_data):
    film = sc.whiten(load_video(reference_data / "cuts.mp4"))
    assert np.setdiff1d(range(249), uncut_starts(film, 2)).tolist() == [29, 75, 136, 186, 241]
    with pytest.warns(UserWarning, match="more of it moves"):
        learn_small(sc.whiten(load_video(reference_data / "mostly_still.mkv")))
