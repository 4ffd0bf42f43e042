"""Reading one picture in grey, resizing it, and putting pictures' names in order."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import PurePosixPath

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from facelab._checks import Array
from facelab.data._files import File

MAX_PICTURE_PIXELS = 150_000_000
MAX_TOTAL_PIXELS = 500_000_000
DETAIL = 4  # A picture is decoded at this many times its final size, so that it resizes smoothly.
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # how much red, green and blue count in a grey
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "PPM", "WEBP", "AVIF", "JPEG2000")
SUPPORTED_SUFFIXES = r"jpe?g?|jfif|jp2|mpo|a?png|gif|bmp|tiff?|webp|p[bgnp]m|avif"
UNSUPPORTED_SUFFIXES = r"dng|raw|cr[23]|nef|arw|orf|raf|rw2|hei[cf]|hif|jxl|psd|svg|eps"
UNSUPPORTED = re.compile(rf"(?i)\.({UNSUPPORTED_SUFFIXES})$")
PICTURE = re.compile(rf"(?i)\.({SUPPORTED_SUFFIXES}|{UNSUPPORTED_SUFFIXES})$")
SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations in which a picture's height is stored as its width


def stem(path: PurePosixPath) -> str:
    """The name without a picture's suffix. Yale's subject01.happy has no suffix to lose."""
    return PICTURE.sub("", path.name)


@contextmanager
def opened(file: File) -> Iterator[Image.Image]:
    """The picture, not yet decoded. Any failure inside the `with` gets the file's name."""
    Image.init()
    formats = [name for name in FORMATS if name in Image.OPEN]
    # Our own limit on the pixels replaces Pillow's warning.
    unwarned = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
    try:
        with file.open() as stream, unwarned:
            image = Image.open(stream, formats=formats)
            area = image.width * image.height
            if area > MAX_PICTURE_PIXELS:
                raise ValueError(f"its {area:,} pixels pass the limit of {MAX_PICTURE_PIXELS:,}")
            yield image
    except UnidentifiedImageError:
        if file.path.suffix.lower() == ".zip":
            raise ValueError(
                f"{file.path} is a zip among the pictures. To load what it holds, give that zip's "
                "own path. To load the other pictures, move it away."
            ) from None
        raise ValueError(
            f"Cannot read {file.path}: it is damaged, or no picture, or in a format that is not "
            "supported (such as HEIC). Export it as JPEG or PNG, or move it away."
        ) from None
    except Exception as error:  # Pillow's decoders, zipfile and zlib raise a dozen unrelated types.
        raise ValueError(f"Cannot read {file.path}: {reason_for(error)}.") from error


def reason_for(error: Exception) -> str:
    """An error's message, to go inside a sentence."""
    if isinstance(error, MemoryError):  # It has no message of its own.
        return "there is not enough memory"
    return str(error).rstrip(".")


def to_grey(image: Image.Image) -> Array:
    """The picture as a viewer shows it, upright and over white: (height, width) float32, 0 to 1."""
    is_tiff = image.format == "TIFF"
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        return _deep_grey(image, is_tiff)
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return np.asarray(image.convert("L"), dtype=np.float32) / 255


def _deep_grey(image: Image.Image, is_tiff: bool) -> Array:
    """A picture of more than 8 bits, which Pillow's own conversion would clip at 255."""
    levels = np.asarray(image, dtype=np.float32)
    if image.mode == "F":
        white = 1
    elif image.mode == "I" and is_tiff and levels.max() <= 255:
        white = 255  # A 32-bit TIFF does not say what white is.
    else:
        white = 65535
    if levels.min() < 0 or not levels.max() <= white:
        raise ValueError(
            f"its values run from {levels.min():g} to {levels.max():g}, outside 0 to {white}. "
            "Save it with 8 or 16 bits per pixel"
        )
    return levels / white


def read_grey(file: File, least_side: int | None = None) -> Array:
    """A still picture. A large JPEG may be reduced, but no side goes below `least_side`.

    Decoding it at a reduced scale is several times quicker.
    """
    with opened(file) as image:
        # A phone's JPEG (MPO) keeps previews and depth maps as further frames.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise ValueError("it holds several frames. Save each as a file of its own")
        if least_side is not None:
            image.draft(None, (least_side, least_side))
        return to_grey(image)


def fitted(grey: Array, size: tuple[int, int]) -> Array:
    """A picture cropped about its centre to the proportions of `size`, and then resized."""
    height, width = size
    if grey.shape == (height, width):
        return grey
    image = ImageOps.fit(Image.fromarray(grey), (width, height), Image.Resampling.LANCZOS)
    return np.clip(np.asarray(image), 0, 1)


def shape_of(file: File) -> tuple[int, int]:
    """A picture's height and width, from its header alone."""
    with opened(file) as image:
        # Only a JPEG keeps its EXIF data where it can be read without decoding.
        is_jpeg = image.format in ("JPEG", "MPO")
        if is_jpeg and image.getexif().get(ExifTags.Base.Orientation) in SIDEWAYS:
            return image.width, image.height
        return image.height, image.width


def check_total(n_pictures: int, shape: tuple[int, ...]) -> None:
    height, width = int(shape[0]), int(shape[1])
    if n_pictures * height * width > MAX_TOTAL_PIXELS:
        raise ValueError(
            f"{n_pictures:,} pictures of {height} × {width} pixels pass the limit of "
            f"{MAX_TOTAL_PIXELS:,} in all. Ask for fewer, or for faces of size=(112, 92)."
        )


def natural_key(name: str, number: str = r"\d+") -> tuple[list[str | Decimal], str]:
    """A sort key that puts s2 before s10, whatever the letter case."""
    # Splitting on a group gives text, a number, text, a number and so on.
    pieces: list = re.split(f"({number})", unicodedata.normalize("NFD", name).casefold())
    pieces[1::2] = [Decimal(digits) for digits in pieces[1::2]]
    return pieces, name
