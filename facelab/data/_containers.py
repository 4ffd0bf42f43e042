"""The arrays in a .mat, .npy, .npz or .csv file, by name."""

import math
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np

from facelab._browser import require_computer
from facelab._checks import Array
from facelab.data._pictures import MAX_TOTAL_PIXELS, reason_for
from facelab.data._tables import read_table

MAX_BYTES = 2_000_000_000

Arrays = dict[str, Array]


def read_arrays(path: Path) -> Arrays:
    try:
        _check_bytes(path.stat().st_size)
        return READERS[path.suffix.lower()](path)
    except ImportError:
        raise
    except Exception as error:  # Damaged files raise many unrelated types.
        raise ValueError(f"Cannot read {path}: {_explain(error)}.") from error


def _explain(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return "it is not UTF-8 text. Save it as CSV UTF-8"
    if "allow_pickle" in str(error):
        return "it holds Python objects, which could run code. Save text labels with astype(str)"
    return reason_for(error)


def _read_npy(path: Path) -> Arrays:
    return {"images": np.load(path)}


def _read_npz(path: Path) -> Arrays:
    with ZipFile(path) as archive:
        _check_bytes(sum(member.file_size for member in archive.infolist()))
    with np.load(path) as arrays:
        return dict(arrays)


def _read_matlab(path: Path) -> Arrays:
    require_computer("Reading a .mat file")
    import h5py
    from scipy.io import loadmat, whosmat

    if h5py.is_hdf5(path):  # version 7.3
        with h5py.File(path) as file:
            stored = {name: item for name, item in file.items() if isinstance(item, h5py.Dataset)}
            _check_shapes(array.shape for array in stored.values())
            return {name: _from_hdf5(array) for name, array in stored.items()}
    _check_shapes(shape for _, shape, _ in whosmat(path))
    variables = loadmat(path, simplify_cells=True)
    return {name: np.asarray(variables[name]) for name in variables if not name.startswith("__")}


def _from_hdf5(stored: Any) -> Array:
    """Version 7.3 stores an array with its axes reversed, text as codes, and cells as links."""
    values = stored[()].T
    if stored.attrs.get("MATLAB_class") == b"char":
        return np.squeeze(["".join(map(chr, codes)) for codes in np.atleast_2d(values)])
    if values.dtype == object:
        cells = [_from_hdf5(stored.file[link]) for link in values.ravel()]
        return np.array(cells)
    return np.squeeze(values)


def _check_bytes(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise ValueError(f"its {n_bytes:,} bytes pass the limit of {MAX_BYTES:,}")


def _check_shapes(shapes: Iterable[tuple[int, ...]]) -> None:
    """A compressed file can be far larger in memory than on disk."""
    n_values = sum(math.prod(shape) for shape in shapes)
    if n_values > MAX_TOTAL_PIXELS:
        raise ValueError(f"its {n_values:,} values pass the limit of {MAX_TOTAL_PIXELS:,}")


READERS: dict[str, Callable[[Path], Arrays]] = {
    ".csv": read_table,
    ".mat": _read_matlab,
    ".npy": _read_npy,
    ".npz": _read_npz,
}
