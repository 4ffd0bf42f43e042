"""Read a movie's frames one at a time, from a video file, an animated image or a folder."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from facelab._browser import require_computer
from facelab._checks import Array
from facelab.data._files import File, files_in
from facelab.data._listing import LeftOut, list_pictures
from facelab.data._pictures import PICTURE, natural_key, opened, stem, to_grey

Shape = tuple[int, int]
ShownShape = tuple[float, float]  # A video's pixels need not be square.
Resizer = Callable[[ShownShape], Shape]


class Frame(NamedTuple):
    """A grey, upright and resized picture, with its time and the shape that a player shows."""

    picture: Array
    time: float
    shown_shape: ShownShape


Frames = Generator[Frame, None, None]


@dataclass(frozen=True)
class Source:
    """The frames of a span, which are not yet decoded, and how many there are."""

    frames: Frames
    count: int
    left_out: LeftOut = field(default_factory=dict)


@contextmanager
def open_frames(path: Path, span: slice, new_shape: Resizer, tidy: bool) -> Iterator[Source]:
    with files_in(path) as files:
        if path.is_dir() or path.suffix.lower() == ".zip":
            pictures, left_out = _frames_of_folder(path, files, tidy)
            pictures = pictures[span]
            source = Source(_read_pictures(pictures, new_shape), len(pictures), left_out)
        elif PICTURE.search(path.name):
            with opened(files[0]) as picture:
                pages = range(getattr(picture, "n_frames", 1))[span]
            source = Source(_read_animation(files[0], pages, new_shape), len(pages))
        else:
            source = Source(_read_video(path, span, new_shape), _count_frames(path, span))
        with closing(source.frames):
            yield source


def resized(picture: Array, shape: Shape) -> Array:
    """Resample with a filter wide enough that fine detail does not alias into false motion."""
    height, width = shape
    return np.asarray(Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC))


def _frames_of_folder(path: Path, files: list[File], tidy: bool) -> tuple[list[File], LeftOut]:
    """The pictures of the outermost folder that has any, in order."""
    pictures, left_out = list_pictures(files, tidy)
    if not pictures:
        raise ValueError(f"{path} holds no pictures. For a video file, give its own path.")
    depth = min(len(file.path.parts) for file in pictures)
    for file in pictures:
        if len(file.path.parts) > depth:
            left_out[file.path] = "in a folder below the frames"
    pictures = [file for file in pictures if file.path not in left_out]

    folders = sorted({str(file.path.parent) for file in pictures})
    if len(folders) > 1:
        raise ValueError(f"{path} has frames in several folders. Give one, such as {folders[0]}.")
    if len({stem(file.path) for file in pictures}) < len(pictures):
        raise ValueError(f"{path} has frames of one name in two formats. Keep one format.")

    # t_0.05 comes before t_0.1. But if 1.1 and 1.10 are both there, they are not decimals.
    are_decimals = len({_key_with_decimals(file) for file in pictures}) == len(pictures)
    if are_decimals:
        pictures.sort(key=_key_with_decimals)
    return pictures, left_out


def _key_with_decimals(file: File) -> tuple:
    pieces, _ = natural_key(stem(file.path), number=r"\d+(?:\.\d+)?")
    return tuple(pieces)


def _read_pictures(files: list[File], new_shape: Resizer) -> Frames:
    first_shape = None
    for number, file in enumerate(files):
        with opened(file) as picture:
            grey = to_grey(picture)
        if first_shape is None:
            first_shape = grey.shape
        if grey.shape != first_shape:
            raise ValueError(
                f"At {file.path}, the frames differ in size: {grey.shape}, not {first_shape}."
            )
        yield Frame(resized(grey, new_shape(grey.shape)), number, grey.shape)


def _read_animation(file: File, pages: range, new_shape: Resizer) -> Frames:
    time = 0.0
    with opened(file) as picture:
        shape = None
        # The pages that are not wanted still take time, so each is visited.
        for page in range(max(pages, default=-1) + 1):
            picture.seek(page)
            if page in pages:
                grey = to_grey(picture)
                shape = shape or grey.shape
                if grey.shape != shape:
                    raise ValueError(f"the frames differ in size: {grey.shape}, not {shape}")
                yield Frame(resized(grey, new_shape(shape)), time, shape)
            time += picture.info.get("duration") or 1


def _count_frames(path: Path, span: slice) -> int:
    """A header's count may be wrong. Each frame is one packet, and packets need no decoding."""
    with _open_video(path) as (container, stream):
        shown = (packet for packet in container.demux(stream) if _is_shown(packet))
        return sum(1 for _ in islice(shown, span.start, span.stop, span.step))


def _is_shown(packet: Any) -> bool:
    return packet.size > 0 and not packet.is_discard


def _read_video(path: Path, span: slice, new_shape: Resizer) -> Frames:
    shown_shape = None
    with _open_video(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        pixel_width = float(stream.sample_aspect_ratio or 1)
        for frame in islice(container.decode(stream), span.start, span.stop, span.step):
            turn = _display_turn(frame)
            if shown_shape is None:  # A stream may change its size part of the way through.
                shown_shape = turn.sides(frame.height, frame.width * pixel_width)
            rows, columns = turn.sides(*new_shape(shown_shape))
            small = frame.reformat(columns, rows, "gray16le", interpolation="BICUBIC")
            grey = small.to_ndarray() / np.float32(65535)
            yield Frame(turn.apply(grey), frame.time or 0, shown_shape)


class Turn(NamedTuple):
    """How to make a stored frame upright."""

    transpose: bool = False
    flip_rows: bool = False
    flip_columns: bool = False

    def sides(self, height: Any, width: Any) -> tuple[Any, Any]:
        return (width, height) if self.transpose else (height, width)

    def apply(self, picture: Array) -> Array:
        if self.transpose:
            picture = picture.T
        if self.flip_rows:
            picture = picture[::-1]
        if self.flip_columns:
            picture = picture[:, ::-1]
        return picture


def _display_turn(frame: Any) -> Turn:
    """A phone stores frames as its sensor saw them, with a matrix that turns or mirrors them.

    The pixel at (x, y) is shown at (a·x + c·y, b·x + d·y).
    """
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Turn()
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    if abs(b) > abs(a):
        return Turn(transpose=True, flip_rows=b < 0, flip_columns=c < 0)
    return Turn(transpose=False, flip_rows=d < 0, flip_columns=a < 0)


@contextmanager
def _open_video(path: Path) -> Iterator[tuple[Any, Any]]:
    require_computer("Reading a video file")
    try:
        import av
    except ImportError as error:
        raise ImportError(
            "Reading a video file needs PyAV, which comes with facelab's student extra. "
            "Run: pip install av"
        ) from error
    options: dict[str, Any] = {}
    if int(av.__version__.split(".")[0]) < 19:
        options["metadata_errors"] = "replace"  # Or a title that is not UTF-8 would stop it.
    try:
        # An absolute path, because FFmpeg reads a name such as "take:2.mp4" as an address.
        with av.open(str(path.resolve()), **options) as container:
            stream = container.streams.best("video")
            if stream is None:
                raise ValueError(f"{path} has no video in it.")
            yield container, stream
    except av.FFmpegError as error:
        raise ValueError(
            f"Cannot read {path} as a video: {error.strerror}. It may be damaged or incomplete."
        ) from error
