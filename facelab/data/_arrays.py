"""Faces from a file of arrays. The format, the shapes and the type say how to read it.

The pixels' values never decide which way up an image is. MATLAB lays everything out in the
opposite order to NumPy, and so do these conventions:

                          .mat                    .npy, .npz and .csv
    A matrix has          an image a column       an image a row
    Its pixels run        column by column        row by row
    A stack is            height × width × n      n × height × width

The images are read from the other end only if the labels or `size` show that they are there.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from facelab._checks import Array, check_amount, check_choice
from facelab._messages import warn
from facelab.data._containers import Arrays, read_arrays
from facelab.data._labels import NAMES, find_labels, tidy_labels
from facelab.data._pictures import LUMA, check_total, fitted
from facelab.data.faces import ROUNDING, Faces, Preparation

Size = tuple[int, int]

IMAGE_NAMES = ("fea", "images", "faces", "x")
MOST_STRETCHED = 2  # Unless `size` says so, no side of a face is longer than this times the other.

READING_BY_HAND = {
    ".csv": "values = numpy.loadtxt({path!r}, delimiter=',')  # skiprows=1 passes a header",
    ".mat": "values = scipy.io.loadmat({path!r})[{name!r}]  # Version 7.3 needs h5py.",
    ".npy": "values = numpy.load({path!r})",
    ".npz": "values = numpy.load({path!r})[{name!r}]",
}
BY_HAND = """
Or load it yourself, in a few lines like these:
    {reading}
    images = values.reshape(-1, height, width)  # If they are last, numpy.moveaxis them first.
    faces = Faces((images - images.min()) / (images.max() - images.min()), labels)"""


class BreaksConvention(Exception):
    """The message says what was found, and which argument would settle it."""


def read_faces(
    path: Path, size: Size | None, person: Any, order: str | None, white: float | None
) -> Faces:
    """The arguments are those of `load_faces`. `person` is None, False or one name."""
    if order is not None:
        check_choice(order, "order", ("C", "F"))
    if white is not None:
        check_amount(white, "white", zero_allowed=False)
    arrays, suffix = read_arrays(path), path.suffix.lower()
    name = "the array's name"
    try:
        name = _find_images(arrays)
        values, labels = arrays[name], _find_labels(arrays, name)
        if suffix == ".csv" and labels is None:
            values, labels = _split_first_column(values, size)
        images = _as_images(values, labels, size, order, is_matlab=suffix == ".mat")
        images = _from_0_to_1(images, white)
    except BreaksConvention as problem:
        reading = READING_BY_HAND[suffix].format(path=path.as_posix(), name=name)
        raise ValueError(f"{path}: {problem}{BY_HAND.format(reading=reading)}") from None

    if images.ndim == 4:
        images = np.clip(images @ LUMA, 0, 1)
    if size is not None and images.shape[1:] != size:
        check_total(len(images), size)
        images = np.stack([fitted(image, size) for image in images])
    if person is False:
        labels = None
    elif person is not None:
        labels = np.array([str(person)] * len(images))
    elif labels is not None:
        labels = tidy_labels(labels)
    faces = Faces(images, labels, _find_names(arrays, len(images)))
    faces.preparation = Preparation(faces.shape, resize=size is not None)
    return faces


def _find_images(arrays: Arrays) -> str:
    """The only matrix or stack, or the only one that has one of IMAGE_NAMES."""
    large = [name for name, array in arrays.items() if np.squeeze(array).ndim > 1]
    found = [name for name in arrays if name.lower() in IMAGE_NAMES and arrays[name].ndim > 1]
    found = found or large
    if len(found) != 1:
        contents = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise BreaksConvention(
            f"It is not clear which array holds the images. The file has {contents or 'none'}."
        )
    if arrays[found[0]].dtype.kind not in "biuf":
        raise BreaksConvention(f"{found[0]} does not hold real numbers.")
    return found[0]


def _find_labels(arrays: Arrays, images_name: str) -> Array | None:
    try:
        name = find_labels(name for name in arrays if name != images_name)
    except ValueError as error:
        raise BreaksConvention(f"In this file, {error}.") from None
    if name is not None:
        return arrays[name].ravel()
    lengths = arrays[images_name].shape
    unused = [name for name in arrays if name != images_name and arrays[name].size in lengths]
    if unused:
        warn(f"Left out {', '.join(unused)}. To use an array as the people, call it labels.")
    return None


def _find_names(arrays: Arrays, n_images: int) -> Array | None:
    """An array called "names" is the images' names, unless it has served as their labels."""
    for name, array in arrays.items():
        if NAMES.fullmatch(name) and array.size == n_images and find_labels(arrays) != name:
            return array.ravel().astype(str)
    return None


def _split_first_column(table: Array, size: Size | None) -> tuple[Array, Array | None]:
    """In a table with one column more than an image has pixels, the first column is the people."""
    n_rows, n_columns = table.shape
    has_one_more = _image_shape(n_columns - 1, size) is not None
    has_an_image_a_column = size is not None and n_rows == math.prod(size)
    if not has_one_more or has_an_image_a_column:
        return table, None
    # The extra column could also be the last one, or it could count the rows.
    first = table[:, 0]
    are_whole_numbers = not np.any(first % 1)
    do_repeat = 1 < len(np.unique(first)) < n_rows
    step_from_first = np.abs(table[:, 1] - first).mean()
    step_to_last = np.abs(table[:, -1] - table[:, -2]).mean()
    stands_apart = step_from_first > 2 * step_to_last  # Neighbouring pixels are alike.
    if not (are_whole_numbers and do_repeat and stands_apart):
        raise BreaksConvention(
            f"It has {n_columns} columns, one more than an image has pixels, and the first does "
            "not look like people. Add a header, with 'label' above any column of people."
        )
    return table[:, 1:], first


def _as_images(
    values: Array, labels: Array | None, size: Size | None, order: str | None, is_matlab: bool
) -> Array:
    """(n, height, width), or (n, height, width, 3) if the images are in colour."""
    n_labels = None if labels is None else len(labels)
    if values.shape == size and labels is None:
        return values[None]
    if values.ndim == 4 and 1 in values.shape[1:]:  # A grey image may have one channel.
        values = np.squeeze(values, axis=values.shape.index(1, 1))
    if values.ndim > 2:
        if order is not None:
            raise BreaksConvention(f"Its array of {values.shape} is a stack, so it needs no order.")
        return _from_stack(values, n_labels, size, images_last=is_matlab)

    rows = _one_image_a_row(values, n_labels, size, images_last=is_matlab)
    shape = _image_shape(rows.shape[1], size)
    if shape is None:
        raise BreaksConvention(
            f"In its matrix of {values.shape}, an image has {rows.shape[1]:,} values. That is "
            f"not {'a square number' if size is None else f'{size[0]} × {size[1]}'}. "
            "Pass size=(height, width), with one grey value for each pixel."
        )
    height, width = shape
    runs_by_columns = is_matlab if order is None else order == "F"
    if runs_by_columns:
        return rows.reshape(-1, width, height).transpose(0, 2, 1)
    return rows.reshape(-1, height, width)


def _both_readings(values: Array, n_labels: int | None, images_last: bool) -> list[Array]:
    """The array with its images first: by the convention, and from the other end.

    A reading is left out if it does not have one image for each label.
    """
    readings = [values, np.moveaxis(values, -1, 0)]
    if images_last:
        readings.reverse()
    readings = [images for images in readings if n_labels in (None, len(images))]
    if not readings:
        raise BreaksConvention(f"It has {n_labels} labels, but images of shape {values.shape}.")
    return readings


def _one_image_a_row(
    matrix: Array, n_labels: int | None, size: Size | None, images_last: bool
) -> Array:
    readings = _both_readings(matrix, n_labels, images_last)
    if size is not None:
        return next((rows for rows in readings if rows.shape[1] == math.prod(size)), readings[0])
    n_images, n_pixels = readings[0].shape
    if n_labels is None and n_images >= n_pixels and _could_be_pixels(n_images):
        raise BreaksConvention(
            f"Its matrix of {matrix.shape} might hold its images in rows or in columns. "
            "Pass size=(height, width), the shape of one image."
        )
    return readings[0]


def _from_stack(stack: Array, n_labels: int | None, size: Size | None, images_last: bool) -> Array:
    might_be_one_photograph = stack.ndim == 3 and stack.shape[2] in (3, 4) and n_labels is None
    if might_be_one_photograph:
        raise BreaksConvention(
            f"Its array of {stack.shape} might be one photograph in colour, or {stack.shape[2]} "
            "in grey. Save a photograph as a PNG file."
        )
    readings = _both_readings(stack, n_labels, images_last)
    grey_or_colour = [(), (3,)]
    readings = [images for images in readings if images.shape[3:] in grey_or_colour]
    if not readings:
        raise BreaksConvention(f"Its array of {stack.shape} is not a stack of grey or RGB images.")
    for images in readings:
        if images.shape[1:3] == size:
            return images

    images, other_reading = readings[0], readings[-1]
    n_images, height, width = images.shape[:3]
    only_the_other_is_square = height != width and other_reading.shape[1] == other_reading.shape[2]
    if only_the_other_is_square or not _has_proportions_of_a_face(height, width):
        raise BreaksConvention(
            f"Its array of {stack.shape} would be {n_images:,} images, {height:,} high and "
            f"{width:,} wide, which seems wrong. Pass size=(height, width), the shape of one image."
        )
    return images


def _image_shape(n_pixels: int, size: Size | None) -> Size | None:
    """`size`, or else a square, if that has this many pixels."""
    side = math.isqrt(n_pixels)
    shape = (side, side) if size is None else size
    return shape if math.prod(shape) == n_pixels else None


def _could_be_pixels(count: int) -> bool:
    widths = [width for width in range(1, math.isqrt(count) + 1) if count % width == 0]
    return any(_has_proportions_of_a_face(count // width, width) for width in widths)


def _has_proportions_of_a_face(height: int, width: int) -> bool:
    return max(height, width) <= MOST_STRETCHED * min(height, width)


def _from_0_to_1(images: Array, white: float | None) -> Array:
    check_total(len(images), images.shape[1:3])
    within_image = tuple(range(1, images.ndim))
    darkest, brightest = images.min(axis=within_image), images.max(axis=within_image)
    if white is None:
        white = _white_of(images.dtype, brightest)
    # NaN fails both of these comparisons.
    is_in_range = (darkest >= -ROUNDING * white) & (brightest <= white * (1 + ROUNDING))
    if not is_in_range.all():
        first = is_in_range.argmin()
        raise BreaksConvention(
            f"Image {first + 1} of {len(images)} runs from {darkest[first]:g} to "
            f"{brightest[first]:g}, but black is 0 and white is {white:g}. If it is not a face, "
            "such as a row of totals, remove it. If white is another value, pass it as white=."
        )
    scaled = np.divide(images, white, dtype=np.float32, order="C")
    return np.clip(scaled, 0, 1, out=scaled)


def _white_of(dtype: np.dtype, brightest: Array) -> float:
    """uint8 and uint16 go by their type. Other numbers run to 1, or else to 255."""
    if dtype.kind == "u" and dtype.itemsize <= 2:
        return np.iinfo(dtype).max
    # The median image decides, so that one odd row is refused and does not darken the rest.
    typical_peak = np.median(np.nan_to_num(brightest.astype(float)))
    return 1 if typical_peak < 2 else 255
