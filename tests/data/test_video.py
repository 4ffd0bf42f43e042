import shutil
import subprocess
import sys
import warnings
from fractions import Fraction

import numpy as np
import pytest
from PIL import Image

from facelab.data import load_example_video, load_video
from facelab.data import video as video_module

FILM = load_video(start=10, stop=22)
LEVELS = np.round(255 * FILM).astype(np.uint8)


def write_video(path, frames=LEVELS, prepare=lambda stream: None):
    av = pytest.importorskip("av")
    with av.open(str(path), "w") as container:
        codec = "libvpx-vp9" if path.suffix == ".webm" else "libx264"
        stream = container.add_stream(codec, rate=20, options={"crf": "4"})
        stream.height, stream.width = frames.shape[1:]
        stream.pix_fmt = "yuv420p"
        prepare(stream)
        for frame in frames:
            picture = av.VideoFrame.from_ndarray(np.dstack([frame] * 3), format="rgb24")
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path


def write(path, frames=LEVELS):
    pictures = [Image.fromarray(frame) for frame in frames]
    if path.suffix == ".gif":
        pictures[0].save(path, save_all=True, append_images=pictures[1:])
    elif path.suffix:
        write_video(path, frames)
    else:
        path.mkdir()
        for number, picture in enumerate(pictures):
            picture.save(path / f"frame{number}.PNG")
        for litter in ("notes.txt", "._frame1.png", ".DS_Store"):
            (path / litter).write_bytes(b"litter")
    return path


def assert_same_film(found, expected, tolerance=0.01):
    assert (found.shape, found.dtype) == (expected.shape, np.float32)
    assert np.abs(found - expected).mean(axis=(1, 2)).max() < tolerance


@pytest.mark.parametrize(
    ("name", "shape"), [("cockatoo", (280, 72, 128)), ("realshort", (36, 72, 96))]
)
def test_the_bundled_clips_are_movies(name, shape):
    video = load_example_video(name)
    assert (video.shape, video.dtype) == (shape, np.float32)
    assert 0 <= video.min() < video.max() <= 1
    assert 0.8 < np.corrcoef(video[1:].ravel(), video[:-1].ravel())[0, 1] < 0.999


def test_only_video_files_need_pyav(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    assert len(load_video()) == 280
    assert len(load_video(write(tmp_path / "film.gif"))) == 12
    (tmp_path / "film.mp4").touch()
    with pytest.raises(ImportError, match="student extra"):
        load_video(tmp_path / "film.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "my film é.MOV", "a.webm", "a.gif", "folder"])
def test_every_format_gives_the_same_film(tmp_path, name):
    path = write(tmp_path / name)
    assert_same_film(load_video(str(path)), FILM)
    assert_same_film(load_video(path, start=3, stop=10, step=2), FILM[3:10:2])
    assert_same_film(load_video(path, start=8, stop=500), FILM[8:])
    assert_same_film(load_video(path, 36), FILM.reshape(12, 36, 2, 64, 2).mean(axis=(2, 4)))


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirrored", [False, True])
def test_phone_video_comes_out_upright(tmp_path, turns, mirrored):
    def mark(stream):
        if not hasattr(stream, "set_display_rotation"):
            pytest.skip("this PyAV cannot write a display matrix")
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = write_video(tmp_path / "phone.mov", prepare=mark)
    expected = np.rot90(FILM, turns, axes=(1, 2))
    assert_same_film(load_video(path), expected[:, :, ::-1] if mirrored else expected)
    assert load_video(path, height=64).shape[1:] == ((64, 36) if turns % 2 else (64, 114))


def test_wide_pixels_are_made_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    path = write_video(tmp_path / "wide.mp4", LEVELS[:, :, ::2], widen)
    assert_same_film(load_video(path), FILM, tolerance=0.03)


def test_large_frames_are_reduced_by_default(tmp_path):
    path = write(tmp_path / "large.mp4", LEVELS.repeat(4, axis=1).repeat(4, axis=2))
    assert load_video(path).shape == (12, 240, 427)
    assert_same_film(load_video(path, height=72), FILM)


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "folder"])
def test_a_long_film_is_refused_but_a_span_of_it_loads(tmp_path, monkeypatch, name):
    monkeypatch.setattr(video_module, "MAX_FRAMES", 6)
    path = write(tmp_path / name)
    assert_same_film(load_video(path, start=6), FILM[6:])
    assert_same_film(load_video(path, step=2), FILM[::2])
    monkeypatch.setattr("facelab.data._frames.resized", None)
    monkeypatch.setattr("facelab.data._frames._display_turn", None)  # no frame may be read
    with pytest.raises(ValueError, match=r"too long.*Choose a span"):
        load_video(path, start=5)


@pytest.mark.parametrize("name", ["a.mp4", "folder"])
@pytest.mark.parametrize(
    ("frames", "message"),
    [(LEVELS[:1], "too short"), (LEVELS[:, :8], "too small"), (0 * LEVELS + 90, "blank")],
)
def test_useless_films_are_explained(tmp_path, name, frames, message):
    with pytest.raises(ValueError, match=message):
        load_video(write(tmp_path / name, frames))


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
@pytest.mark.parametrize("share", [0, 0.6])
def test_an_unfinished_download_is_named(tmp_path, name, share):
    path = write(tmp_path / name)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(ValueError, match=f"Cannot read .*{name}"):
        load_video(path)


def test_a_cut_off_recording_gives_its_frames_whatever_the_header_says(tmp_path):
    path = write(tmp_path / "a.webm")
    path.write_bytes(path.read_bytes()[: int(0.7 * path.stat().st_size)])
    video = load_video(path)
    assert 2 <= len(video) < len(FILM)
    assert_same_film(video, FILM[: len(video)])


def test_other_mistakes_are_explained(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"absent\.mp4"):
        load_video(tmp_path / "absent.mp4")
    with pytest.raises(ValueError, match="no pictures"):
        load_video(tmp_path)
    with pytest.raises(ValueError, match="0 frames from frame 300 on"):
        load_video(start=300)
    with pytest.raises(ValueError, match="too large"):
        load_video(height=1080)
    folder = write(tmp_path / "folder")
    Image.new("L", (30, 30)).save(folder / "frame99.png")
    with pytest.raises(ValueError, match=r"frame99.*differ in size"):
        load_video(folder)


@pytest.mark.parametrize(
    ("name", "shape"), [("cuts.mp4", (250, 240, 565)), ("stream.webm", (90, 240, 320))]
)
def test_real_films_match_ffmpeg(reference_data, name, shape):
    pytest.importorskip("av")
    video = load_video(reference_data / name)  # the WebM's header gives no frame count
    assert video.shape == shape
    if shutil.which("ffmpeg"):
        output = f"-vsync 0 -s {shape[2]}x{shape[1]} -pix_fmt gray -f rawvideo -".split()
        command = ["ffmpeg", "-nostdin", "-i", reference_data / name, *output]
        raw = subprocess.run(command, capture_output=True, check=True).stdout
        assert_same_film(video, np.frombuffer(raw, np.uint8).reshape(shape) / 255)


@pytest.mark.parametrize("name", ["a.mp4", "a.gif", "folder"])
@pytest.mark.parametrize("bars", [(12, 0), (0, 100), (8, 16)])
def test_black_bars_come_off_and_do_not_count_towards_the_size(tmp_path, name, bars):
    barred = np.pad(LEVELS, [(0, 0), *((n, n) for n in bars)])
    barred[::2, -6:-2, 40:70] |= 255 * np.uint8(bars[0] > 0)  # a subtitle
    path = write(tmp_path / name, barred)
    with pytest.warns(UserWarning, match="Cut off black bars") as caught:
        assert_same_film(load_video(path), FILM)
        assert load_video(path, height=36).shape[:2] == (12, 36)
    assert len(caught) == 2
    with warnings.catch_warnings(action="error", category=UserWarning):
        assert_same_film(load_video(path, height=len(barred[0]), tidy=False), barred / 255)


def test_a_lit_subject_on_black_is_not_cropped(tmp_path):
    y, x = np.ogrid[-36:36, -64:64]
    subject = np.where(np.hypot(y / 30, x / 40) < 1, LEVELS, 0).astype(np.uint8)
    assert_same_film(load_video(write(tmp_path / "folder", subject)), subject / 255)


def test_a_dark_scene_is_not_taken_for_bars(tmp_path):
    night = np.zeros_like(LEVELS)
    night[:, 25:45, 50:70] = LEVELS[:, 25:45, 50:70]
    assert load_video(write(tmp_path / "folder", night)).shape == night.shape


def test_real_bars_come_off(reference_data):
    video = load_video(reference_data / "handheld.mp4")
    assert 345 < video.shape[2] < 356 and video[:, :, [0, -1]].mean(axis=(0, 1)).min() > 0.2


@pytest.mark.parametrize("name", ["a.mp4", "a.gif"])
def test_uneven_frames_are_resampled_to_an_even_rate(tmp_path, name):
    av = pytest.importorskip("av")
    times, x = [0, 1, 2, 3, 5, 7, 8, 9, 10, 13, 14, 15], np.arange(96)
    frames = [
        np.tile(np.uint8(40 + 200 * np.exp(-((x - 20 - 3 * t) ** 2) / 30)), (32, 1)) for t in times
    ]
    if name == "a.gif":
        first, *rest = map(Image.fromarray, frames)
        durations = [*(50 * np.diff(times)).tolist(), 50]
        first.save(tmp_path / name, save_all=True, append_images=rest, duration=durations)
    else:
        with av.open(str(tmp_path / name), "w") as container:
            stream = container.add_stream("libx264", 20, {"crf": "1"}, width=96, height=32)
            for frame, time in zip(frames, times, strict=True):
                picture = av.VideoFrame.from_ndarray(frame, "gray")
                picture.pts = time
                container.mux(stream.encode(picture))
            container.mux(stream.encode())
    assert len(load_video(tmp_path / name, tidy=False)) == 12
    with pytest.warns(UserWarning, match="Resampled 12 unevenly timed frames to 16"):
        line = load_video(tmp_path / name)[:, 16]
    line = line - line[:, :1]
    np.testing.assert_allclose(line @ x / line.sum(axis=1), 20 + 3 * np.arange(16), atol=0.2)


@pytest.mark.parametrize(
    "names",
    [
        ["t_0.png", "t_0.05.png", "t_0.1.png", "t_0.15.png", "t_1.png"],
        ["shot1.1.png", "shot1.2.png", "shot1.10.png", "shot2.1.png"],
        ["1.jpg", "2.jfif", "3.jpg", "4.jfif"],
    ],
)
def test_every_frame_of_a_folder_is_read_in_order(tmp_path, names):
    for name, frame in zip(names, LEVELS, strict=False):
        Image.fromarray(frame).save(tmp_path / name, quality=98)
    assert_same_film(load_video(tmp_path), FILM[: len(names)])
