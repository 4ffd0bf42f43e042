import tracemalloc
from textwrap import dedent
from unittest.mock import Mock

import h5py
import numpy as np
import pytest
import scipy
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat
from sklearn.cluster import KMeans

from facelab.data import Faces, _containers, load_faces
from facelab.ica import cores
from facelab.nmf import nmf, sparseness
from facelab.pca import pca


@pytest.fixture(scope="module")
def levels(orl):
    """64 faces, so that the number of images could pass for the pixels of a square."""
    return np.uint8(np.rint(255 * orl.shrink(3).images[::6][:64]))


def save(path, **arrays):
    first = next(iter(arrays.values()))
    if path.name == "v73.mat":
        with h5py.File(path, "w", userblock_size=512) as file:
            file.update({name: np.atleast_2d(array).T for name, array in arrays.items()})
    elif path.suffix == ".mat":
        savemat(path, arrays)
    elif path.suffix == ".csv":
        np.savetxt(path, first, "%g", ",")
    else:
        np.savez(path, **arrays) if path.suffix == ".npz" else np.save(path, first)
    return path


def write_table(path, rows, separator=","):
    lines = [separator.join(str(cell) for cell in row) for row in rows]
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


FORMATS = ["a.mat", "v73.mat", "a.npy", "a.npz", "a.csv"]


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("in_columns", [False, True])
def test_a_matrix_is_read_by_its_format_or_else_by_order(tmp_path, levels, name, order, in_columns):
    matrix = np.array([image.ravel(order) for image in levels])
    path = save(tmp_path / name, M=matrix.T if in_columns else matrix)
    usual_order = "F" if name.endswith(".mat") else "C"
    faces = load_faces(path, (37, 30), order=None if order == usual_order else order)
    assert_allclose(faces.images, levels / 255, atol=1e-6)
    assert faces.labels is None
    with pytest.raises(ValueError, match=r"Pass size=\(height, width\)"):
        load_faces(path)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("size", [(60, 80), (30, 30)])
def test_what_the_pixels_show_never_turns_an_image(tmp_path, orl, name, size):
    on_their_sides = orl.images[:20, : size[1], : size[0]].transpose(0, 2, 1)
    for images in on_their_sides, np.random.default_rng(0).random((20, *size)):
        matrix = images.T.reshape(-1, 20) if name.endswith(".mat") else images.reshape(20, -1)
        is_square = size[0] == size[1]
        faces = load_faces(save(tmp_path / name, M=matrix), None if is_square else size)
        assert_allclose(faces.images, images, atol=1e-5)


@pytest.mark.parametrize("name", ["a.mat", "v73.mat", "a.npz"])
def test_labels_show_which_way_a_stack_runs(tmp_path, levels, name):
    colour = levels[..., None].repeat(3, axis=3)
    stacks = levels, np.moveaxis(levels, 0, -1), colour, np.moveaxis(colour, 0, -1), levels[:, None]
    for stack in stacks:
        faces = load_faces(save(tmp_path / name, fea=stack, gnd=np.arange(64.0)[:, None] // 4))
        assert_allclose(faces.images, levels / 255, atol=1e-5)
        assert faces.labels.tolist() == [k // 4 for k in range(64)]


def test_a_stack_with_no_labels_goes_by_its_format_or_its_size(tmp_path, orl):
    for images in orl.shrink(8).images, orl.shrink(3).images[:5]:
        last = np.moveaxis(images, 0, -1)
        for name, usual, other in ("a.npy", images, last), ("a.mat", last, images):
            assert_allclose(load_faces(save(tmp_path / name, M=usual)).images, images)
            path = save(tmp_path / name, M=other)
            assert_allclose(load_faces(path, images.shape[1:]).images, images)
            with pytest.raises(ValueError, match="which seems wrong"):
                load_faces(path)


def test_names_beside_labels_are_the_images_names(tmp_path, levels):
    names = [f"{k}.png" for k in range(64)]
    faces = load_faces(save(tmp_path / "a.npz", images=levels, labels=range(64), names=names))
    assert faces.labels.tolist() == [*range(64)] and faces.names.tolist() == names
    assert load_faces(save(tmp_path / "a.npz", images=levels, names=names)).labels.tolist() == names


def test_matlab_text_labels(tmp_path, levels):
    for names in np.array(["Al", "Bea"], object), ["Al ", "Bea"]:
        path = save(tmp_path / "a.mat", fea=levels[:2], gnd=names)
        assert load_faces(path).labels.tolist() == ["Al", "Bea"]


def test_text_labels_in_version_7_3(tmp_path, levels):
    path = save(tmp_path / "v73.mat", fea=levels[:2])
    with h5py.File(path, "a") as file:
        links = []
        for name in "Al", "Zoë":
            codes = file.create_dataset(f"#refs#/{name}", data=np.uint16([[*map(ord, name)]]).T)
            codes.attrs["MATLAB_class"] = np.bytes_("char")
            links.append([codes.ref])
        file.create_dataset("labels", data=links, dtype=h5py.ref_dtype)
    assert load_faces(path).labels.tolist() == ["Al", "Zoë"]


@pytest.mark.parametrize("peak", [1, 63, 64, 255])
def test_units_go_by_the_type_and_never_by_the_peak(tmp_path, levels, peak):
    dim = np.uint8(np.rint(peak * (levels / levels.max())))
    forms = [dim, 257 * dim.astype(np.uint16), dim / 255]
    if peak > 1:
        forms += [dim.astype(float), dim.astype(int)]
    for stored in forms:
        assert_allclose(load_faces(save(tmp_path / "a.npy", X=stored)).images, dim / 255, atol=1e-6)


def test_any_other_white_is_stated(tmp_path, levels):
    path = save(tmp_path / "a.npy", X=16.0 * levels)
    with pytest.raises(ValueError, match=r"(?s)Image 1 of 64 .*white=.*numpy\.load"):
        load_faces(path)
    assert_allclose(load_faces(path, white=16 * 255).images, levels / 255, atol=1e-6)


@pytest.mark.parametrize("name", FORMATS[:1] + FORMATS[2:])
def test_the_lines_in_a_refusal_load_the_file(tmp_path, levels, name):
    centred = levels.reshape(64, -1) - 100.0
    with pytest.raises(ValueError, match="black is 0") as refusal:
        load_faces(save(tmp_path / name, M=centred), (37, 30))
    variables = {"numpy": np, "scipy": scipy, "Faces": Faces}
    variables |= {"height": 37, "width": 30, "labels": None}
    exec(dedent(str(refusal.value).partition("like these:\n")[2]), variables)
    assert np.corrcoef(variables["faces"].images.ravel(), levels.ravel())[0, 1] > 0.999


@pytest.fixture
def squares(levels):
    return levels[:, 5:35]


PEOPLE = [k // 4 for k in range(64)]
PIXELS = [f"pixel{k}" for k in range(900)]


def spaced(image):
    return " ".join(map(str, image.ravel()))


TABLES = {
    "a label column": (["label", *PIXELS], lambda k, x: [k // 4, *x.ravel()]),
    "labels last": ([*PIXELS, "Subject ID"], lambda k, x: [*x.ravel(), k // 4]),
    "no header": (None, lambda k, x: [k // 4, *x.ravel()]),
    "a header of 1 to n": (["y", *range(1, 901)], lambda k, x: [k // 4, *x.ravel()]),
    "pixels in one cell": (["label", "pixels"], lambda k, x: [k // 4, spaced(x)]),
    "one cell, no header": (None, lambda k, x: [k // 4, spaced(x)]),
    "shuffled columns": ([*PIXELS[::-1], "gnd"], lambda k, x: [*x.ravel()[::-1], k // 4]),
    "a margin": (["", "", "label", *PIXELS], lambda k, x: ["", k, k // 4, *x.ravel(), ""]),
}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_write_them(tmp_path, squares, form, separator):
    header, row = TABLES[form]
    rows = [row(k, image) for k, image in enumerate(squares)]
    faces = load_faces(write_table(tmp_path / "a.csv", [header or [], *rows], separator))
    assert_allclose(faces.images, squares / 255, atol=1e-6)
    assert faces.labels.tolist() == PEOPLE


@pytest.mark.parametrize("first", [0, 1])
def test_a_header_that_counts_the_columns_is_not_a_face(tmp_path, squares, first):
    rows = [range(first, first + 900), *squares.reshape(64, -1)]
    faces = load_faces(write_table(tmp_path / "a.csv", rows))
    assert_allclose(faces.images, squares / 255, atol=1e-6)


@pytest.mark.parametrize("white", [1, 255])
def test_a_row_of_totals_is_refused_by_its_number(tmp_path, squares, white):
    rows = white * (squares.reshape(64, -1) / 255)
    with pytest.raises(ValueError, match=r"Image 65 of 65 .*row of totals"):
        load_faces(write_table(tmp_path / "a.csv", [*rows, rows.sum(axis=0)]))


def test_fer2013_loads_and_its_other_columns_are_named_once(tmp_path, squares):
    rows = [[k % 7, spaced(image), "Training"] for k, image in enumerate(squares)]
    path = write_table(tmp_path / "fer2013.csv", [["emotion", "pixels", "Usage"], *rows])
    with pytest.warns(UserWarning, match="columns 'emotion', 'Usage'") as caught:
        faces = load_faces(path)
    assert len(caught) == 1 and faces.labels is None
    assert_allclose(faces.images, squares / 255, atol=1e-6)


def test_spacing_does_not_split_a_person(tmp_path, squares):
    names = ["Anna Lee", "Anna\xa0Lee", " anna  lee\xa0", "Ben"]
    rows = [[name, *image.ravel()] for name, image in zip(names, squares, strict=False)]
    faces = load_faces(write_table(tmp_path / "a.csv", rows))
    assert faces.labels.tolist() == ["Anna Lee", "Anna Lee", "Anna Lee", "Ben"]


@pytest.mark.filterwarnings("ignore:Left out the columns 'id'")
def test_row_numbers_are_not_people_and_a_blank_label_is_refused(tmp_path, squares):
    rows = [[k, k // 4, *image.ravel()] for k, image in enumerate(squares)]
    header = ["id", "subject_id", *PIXELS]
    assert load_faces(write_table(tmp_path / "a.csv", [header, *rows])).labels.tolist() == PEOPLE
    rows[2][1] = ""
    with pytest.raises(ValueError, match="Image 3 has no label"):
        load_faces(write_table(tmp_path / "a.csv", [header, *rows]))


def test_with_no_header_a_first_column_that_is_not_people_is_refused(tmp_path, squares):
    flat = squares.reshape(64, -1)
    on_white = np.c_[254 + flat[:, :2] % 2, flat[:, 2:], PEOPLE]
    for table in np.c_[range(64), flat], np.c_[flat, PEOPLE], on_white:
        with pytest.raises(ValueError, match="Add a header"):
            load_faces(write_table(tmp_path / "a.csv", table))


@pytest.mark.parametrize("separator", ",;\t")
def test_a_spreadsheet_with_a_title_and_decimal_commas(tmp_path, squares, separator):
    images = squares / 255
    rows = [["Person", *PIXELS]]
    rows += [[f"Zoë {k // 4}", *map(str, image.ravel())] for k, image in enumerate(images)]
    lines = ["Our faces" + separator * 900, "", *map(separator.join, rows), separator * 900]
    text = "\r\n".join(lines)
    text = text.replace(".", ",") if separator == ";" else text
    (tmp_path / "a.csv").write_bytes(text.encode("utf-8-sig"))
    faces = load_faces(tmp_path / "a.csv")
    assert_allclose(faces.images, images, atol=1e-6)
    assert faces.labels[[0, -1]].tolist() == ["Zoë 0", "Zoë 15"]


@pytest.mark.parametrize("index", [True, False])
def test_a_table_from_pandas(tmp_path, squares, index):
    table = pytest.importorskip("pandas").DataFrame(squares.reshape(64, -1))
    table.to_csv(tmp_path / "a.csv", index=index)
    assert_allclose(load_faces(tmp_path / "a.csv").images, squares / 255, atol=1e-6)


def test_an_index_of_names_from_pandas_is_the_people(tmp_path, squares):
    table = pytest.importorskip("pandas").DataFrame(squares[:2].reshape(2, -1), index=["Al", "Bo"])
    table.to_csv(tmp_path / "a.csv")
    assert load_faces(tmp_path / "a.csv").labels.tolist() == ["Al", "Bo"]


def test_an_array_that_might_have_been_the_people_is_named(tmp_path, levels):
    with pytest.warns(UserWarning, match="Left out ids"):
        assert load_faces(save(tmp_path / "a.npz", images=levels, ids=PEOPLE)).labels is None


def test_what_breaks_the_conventions_is_refused(tmp_path, levels, squares):
    flat, colour = squares.reshape(64, -1), levels[..., None].repeat(3, axis=3)
    shots = levels.reshape(16, 4, -1).T
    cases = [
        ("which array holds the images", "a.npz", {"train": flat, "test": flat}, None),
        ("7 labels", "a.npz", {"fea": flat, "gnd": np.arange(7)}, None),
        ("could be the people", "a.npz", {"X": flat, "y": PEOPLE, "subject": PEOPLE}, None),
        ("not a square number", "a.npz", {"M": np.c_[np.arange(64), flat]}, None),
        ("in rows or in columns", "a.npy", {"M": flat.T}, None),
        ("in rows or in columns", "a.mat", {"M": flat}, None),
        ("in rows or in columns", "a.npy", {"M": flat[:, :64]}, None),
        ("which seems wrong", "a.mat", {"M": squares[:40]}, None),
        ("runs from nan", "a.npy", {"M": flat * np.nan}, None),
        ("Python objects", "a.npz", {"M": np.array([{}], object)}, None),
        ("1,110 high and 4 wide", "a.mat", {"M": shots}, None),
        ("3,330 values", "a.npy", {"M": colour.reshape(64, -1)}, None),
        ("not 37 × 30", "a.npy", {"M": colour.reshape(64, -1)}, (37, 30)),
        ("one photograph in colour", "a.npy", {"M": colour[0]}, None),
        ("one photograph in colour", "a.mat", {"M": colour[0]}, (37, 30)),
    ]
    for message, name, arrays, size in cases:
        with pytest.raises(ValueError, match=message):
            load_faces(save(tmp_path / name, **arrays), size)
    for text in "1,2,9,4\n1,2,,4\n", "1,2,9,4\n1,2,3\n", "1,2,9,4\n1,2,3,4,5\n":
        (tmp_path / "a.csv").write_text(text)
        with pytest.raises(ValueError, match="line 2"):
            load_faces(tmp_path / "a.csv")


def test_a_table_needs_little_more_memory_than_its_pixels(tmp_path, squares):
    path = write_table(tmp_path / "a.csv", np.tile(squares.reshape(64, -1), (10, 1)))
    tracemalloc.start()
    faces = load_faces(path, (30, 30))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 3.5 * faces.images.nbytes


def test_limits_and_a_lack_of_memory_are_named(tmp_path, monkeypatch):
    zeros = np.zeros((100, 40, 40))
    np.savez_compressed(tmp_path / "a.npz", images=zeros)
    savemat(tmp_path / "a.mat", {"images": zeros}, do_compression=True)
    monkeypatch.setattr(_containers, "MAX_BYTES", 100_000)
    monkeypatch.setattr(_containers, "MAX_TOTAL_PIXELS", 100_000)
    for name in "a.npz", "a.mat":
        with pytest.raises(ValueError, match="pass the limit of 100,000"):
            load_faces(tmp_path / name)
    monkeypatch.setattr(np, "load", Mock(side_effect=MemoryError))
    with pytest.raises(ValueError, match="not enough memory"):
        load_faces(save(tmp_path / "a.npy", images=zeros[:2]))


@pytest.mark.parametrize(("name", "side"), [("olivettifaces", 64), ("ORL_32x32", 32)])
def test_published_crops_of_orl_look_like_orl(reference_data, orl, name, side):
    faces = load_faces(reference_data / f"arrays/{name}.mat")
    assert faces.images.shape == (400, side, side)
    darkest_row = faces.images.mean(axis=(0, 2))[: side * 3 // 4].argmin()
    assert darkest_row < side / 3  # the eyes
    if faces.labels is not None:
        assert_array_equal(faces.labels, orl.labels)


@pytest.mark.parametrize("name", ["olivettifaces", "ORL_32x32", "CBCL_Face"])
def test_published_faces_are_upright_and_so_like_their_mirror_images(reference_data, name):
    mean = load_faces(reference_data / f"arrays/{name}.mat").images.mean(axis=0)
    assert np.std(mean - mean[:, ::-1]) < 0.7 * np.std(mean - mean[::-1])


@pytest.mark.slow
def test_lee_and_seungs_comparison(reference_data):
    faces = load_faces(reference_data / "arrays/CBCL_Face.mat")
    assert faces.images.shape == (2429, 19, 19)
    X = 1 - faces.data  # This copy holds negatives.
    X = np.clip(0.25 + 0.25 * (X - X.mean(1, keepdims=True)) / X.std(1, keepdims=True), 0, 1)
    fit, vq, eigen = nmf(X.T, 49, 200, 0, "fast"), KMeans(49, random_state=0).fit(X), pca(X, 49)
    bases = fit.B.T, vq.cluster_centers_, eigen.components
    parts, wholes, signed = (sparseness(B.T).mean() for B in bases)
    assert parts > 0.7 and max(wholes, signed) < 0.35
    assert cores(fit.B.T.reshape(49, 19, 19)).mean() < 0.03
    rebuilt = eigen.mean + eigen.coefficients @ bases[2], (fit.B @ fit.W).T, bases[1][vq.labels_]
    by_pca, by_nmf, by_vq = (np.linalg.norm(X - each) for each in rebuilt)
    assert by_pca < by_nmf < 0.7 * by_vq
