"""What every loader of pictures shares: which files are pictures, opening them, and their order."""

import re
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import PurePosixPath

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from facelab._checks import Array
from facelab.data._files import File

MAX_PICTURE_PIXELS = 150_000_000
MAX_TOTAL_PIXELS = 500_000_000
FORMATS = ("JPEG", "PNG", "GIF", "BMP", "TIFF", "PPM", "WEBP", "AVIF", "JPEG2000")
# A file with one of these suffixes is a picture, whether or not it can be read.
RAW = r"dng|raw|cr[23]|nef|arw|orf|raf|rw2|hei[cf]|hif|jxl|psd|svg|eps"
PICTURE = re.compile(rf"(?i)\.(jpe?g?|jfif|jp2|mpo|a?png|gif|bmp|tiff?|webp|p[bgnp]m|avif|{RAW})$")
# Documents, tables, sidecars, and the clips that phones save beside their photos.
NOTE = re.compile(
    r"(?i)(\.(txt|md|rst|rtf|pdf|docx?|od[st]|pages|html|pptx|[ct]sv|xlsx?|numbers|json|xml|ya?ml|py"
    r"|ipynb|m|mat|np[yz]|pkl|log|db|ini|lnk|url|aae|xmp|mov|mp4|m4v|avi|webm)"
    r"|^(readme|licen[cs]e|copying|notes|icon\r))(\.icloud)?$"
)


def pictures_among(files: list[File]) -> list[File]:
    """The files that are not notes, in natural order. An unreadable picture is among them."""
    files = [file for file in files if not (NOTE.search(file.path.name) or _is_text(file))]
    for path, _ in files:
        if path.suffix == ".icloud":
            absent = path.with_name(path.stem.removeprefix("."))
            raise ValueError(f"{absent} is in iCloud and not on this computer. Download it first.")
    return sorted(files, key=lambda f: (natural_key(str(f.path.with_suffix(""))), f.path))


def _is_text(file: File) -> bool:
    if PICTURE.search(file.path.name) or file.path.suffix == ".icloud":
        return False
    with file.open() as stream:
        start = stream.read(512)
    return bool(start) and b"\0" not in start and not re.match(rb"P[1-6]\s+[\d#]", start)


def stem(path: PurePosixPath) -> str:
    return PICTURE.sub("", path.name)


@contextmanager
def opened(file: File) -> Iterator[Image.Image]:
    """The picture, not yet decoded. Any failure gets the file's name."""
    Image.init()
    unwarned = warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning)
    try:
        with file.open() as stream, unwarned:
            image = Image.open(stream, formats=[name for name in FORMATS if name in Image.OPEN])
            if (area := image.width * image.height) > MAX_PICTURE_PIXELS:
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
        raise ValueError(f"Cannot read {file.path}: {str(error).rstrip('.')}.") from error


def to_grey(image: Image.Image) -> Array:
    """The picture as a viewer shows it, upright and over white: (height, width) float32, 0 to 1."""
    is_wide = image.format == "TIFF" and image.mode == "I"  # 32 bits, which set no white
    image = ImageOps.exif_transpose(image)
    if image.mode.startswith(("I", "F")):
        # Pillow's own conversion clips these deep modes at 255.
        levels = np.asarray(image, dtype=np.float32)
        white = 1 if image.mode == "F" else 255 if is_wide and levels.max() <= 255 else 65535
        if not 0 <= levels.min() <= levels.max() <= white:
            raise ValueError(
                f"its values run from {levels.min():g} to {levels.max():g}, outside 0 to {white}. "
                "Save it with 8 or 16 bits per pixel"
            )
        return levels / white
    if image.has_transparency_data:
        paper = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(paper, image.convert("RGBA"))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return np.asarray(image.convert("L"), dtype=np.float32) / 255


def read_grey(file: File, size: tuple[int, int] | None = None, least: int | None = None) -> Array:
    """A still picture, cropped about its centre and resized to `size` if that is given.

    A large JPEG decodes several times sooner at a reduced scale, of at least `least` each way.
    """
    with opened(file) as image:
        # A phone's JPEG (MPO) keeps previews and depth maps as further frames.
        if image.format != "MPO" and getattr(image, "is_animated", False):
            raise ValueError("it holds several frames. Save each as a file of its own")
        if least := least or (size and 4 * max(size)):
            image.draft(None, (least, least))
        grey = to_grey(image)
    return grey if size is None else fitted(grey, size)


def fitted(grey: Array, size: tuple[int, int]) -> Array:
    if grey.shape == tuple(size):
        return grey
    image = ImageOps.fit(Image.fromarray(grey), (size[1], size[0]), Image.Resampling.LANCZOS)
    return np.clip(np.asarray(image), 0, 1)


def shape_of(file: File) -> tuple[int, int]:
    """A picture's height and width as it is stored, from its header alone."""
    with opened(file) as image:
        return image.height, image.width


def check_total(n: int, shape: tuple[int, ...]) -> None:
    if n * int(shape[0]) * int(shape[1]) > MAX_TOTAL_PIXELS:
        raise ValueError(
            f"{n:,} pictures of {shape[0]} × {shape[1]} pixels pass the limit of "
            f"{MAX_TOTAL_PIXELS:,} in all. Ask for fewer, or for faces of size=(112, 92)."
        )


def natural_key(name: str, number: str = r"\d+") -> tuple[list[str | Decimal], str]:
    """A sort key that puts s2 before s10, whatever the letter case."""
    pieces = re.split(f"({number})", unicodedata.normalize("NFD", name).casefold())
    return [Decimal(piece) if i % 2 else piece for i, piece in enumerate(pieces)], name
