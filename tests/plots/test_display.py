import csv
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from facelab import plots
from facelab.plots.canvas import rasterise
from facelab.widgets import Slider, animate, explore


def test_users_text_stays_text(published):
    plots.table(["<b>"], [["<script>"], [np.float32(0.25)], [12345.6]])
    plots.show(plots.panels()[0], alt='"><script>')
    table, figure = published
    assert "<script>" not in table + figure and "<b>" not in table
    assert "<td>0.25</td>" in table and "<td>12,346</td>" in table
    assert 'alt="&quot;&gt;&lt;script&gt;"' in figure


def test_a_bare_figure_displays_without_pyplot():
    assert plots.panels()[0]._repr_png_().startswith(b"\x89PNG")


def line(height=1):
    return plots.curves(None, {"": [0, height]}, "x", "y")


SHOWS = {
    ".png": lambda **save: plots.show(line(), "Words", **save),
    ".gif": lambda **save: animate([line(1), line(2)], "Words", **save),
    ".csv": lambda **save: plots.table(["Words"], [], **save),
    ".html": lambda **save: explore(line, "Words", height=Slider([1, 2]), **save),
}


@pytest.mark.parametrize("suffix", SHOWS)
def test_a_script_gets_words_and_is_told_how_to_save(suffix, capsys, tmp_path):
    SHOWS[suffix]()
    assert capsys.readouterr() == ("Words\n", f'To get this as a file, add save="name{suffix}".\n')
    for name in f"a{suffix}", "b.HTML":
        SHOWS[suffix](save=tmp_path / name)
        assert capsys.readouterr() == ("Words\n", "") and (tmp_path / name).stat().st_size
    with pytest.raises(ValueError, match=f"{suffix}.*not '.doc'"):
        SHOWS[suffix](save=tmp_path / "a.doc")


def test_a_script_gets_no_sound_as_text(capsys):
    plots.ica.listen(np.ones((1, 80)), 8000, ["Harp"])
    assert capsys.readouterr().out == "Sounds: Harp\n"


def test_saved_pictures_hold_what_was_shown(tmp_path, published):
    plots.show(line(), "A line", save=str(tmp_path / "a.png"))
    with Image.open(tmp_path / "a.png") as saved:
        assert saved.convert("RGB").tobytes() == rasterise(line()).tobytes()
    for name in "a.gif", "a.webp":
        animate(map(line, [1, 2, 3]), "Lines", save=tmp_path / name)
        with Image.open(tmp_path / name) as saved:
            assert saved.n_frames == 3
    assert len(published) == 3


def test_a_table_prints_in_columns_and_saves_every_digit(tmp_path, capsys):
    plots.table(["α", "D"], iter([("a, b", np.float64(12345.678))]), save=tmp_path / "a.csv")
    assert capsys.readouterr().out == "α    | D\na, b | 12,346\n"
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        assert list(csv.reader(file)) == [["α", "D"], ["a, b", "12345.678"]]


def test_a_first_cell_loads_nothing_heavy_yet_reaches_every_submodule():
    script = """
import sys
from facelab import data, plots, widgets
assert not {"sklearn", "scipy.ndimage", "pandas", "ipywidgets", "IPython", "av"} & {*sys.modules}
assert plots.ica.cloud and plots.movies.play_bases and "space_time" in dir(plots)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_table_takes_a_data_frame_and_refuses_rows_of_bare_text(capsys):
    frame = pytest.importorskip("pandas").DataFrame({"code": ["PCA", "NMF"], "score": [0.9, 0.8]})
    plots.table(frame.columns, frame)
    assert capsys.readouterr().out.splitlines() == ["code | score", "PCA  | 0.9", "NMF  | 0.8"]
    with pytest.raises(TypeError, match="list of cells, not 'PCA'"):
        plots.table(["code", "score"], {"PCA": 0.9})


def test_a_script_saves_a_figure_and_a_movie_of_an_array_with_no_alt(tmp_path):
    video = np.random.default_rng(0).integers(256, size=(3, 8, 10)) / 255
    plots.show(plots.montage(video), save=tmp_path / "a.png")
    animate(video, save=tmp_path / "a.gif")
    assert Image.open(tmp_path / "a.png").width > 100
    with Image.open(tmp_path / "a.gif") as movie:
        movie.seek(2)
        np.testing.assert_allclose(np.asarray(movie.convert("L")) / 255, video[2])
