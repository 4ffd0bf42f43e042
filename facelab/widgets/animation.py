"""Looping movies, which play with or without a kernel."""

from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from facelab._checks import Array, as_floats, check_amount
from facelab.plots.canvas import rasterise
from facelab.plots.display import FRAME_QUALITY, FileName, image_tag, page_width, publish
from facelab.plots.images import grey_levels

ARRAY_WIDTH = 320  # pixels on the page, at the least, for a movie that is given as an array


def animate(
    figures: Iterable[Figure] | Array, alt: str = "", fps: float = 8, save: FileName = None
) -> None:
    """Show a looping movie. Use `explore` if readers should step through it.

    Args:
        figures: Figures of one size. A generator may change one figure and yield it again for each
            frame, which is much quicker. Or an array, (frames, height, width), such as a video.
        alt: Describes it for readers who cannot see it.
        fps: Frames per second.
        save: A file to write the movie to as well: .gif, .webp or .html.
    """
    check_amount(fps, "fps", zero_allowed=False)
    if isinstance(figures, np.ndarray):
        frames, width = _frames_of_array(figures)
    else:
        frames, width = _frames_of_figures(figures)
    if len(frames) < 2 or len({frame.size for frame in frames}) > 1:
        raise ValueError("An animation needs two or more figures, all of one size.")

    def write(file: Path | BytesIO, format: str | None = None) -> None:
        options = {"duration": round(1000 / fps), "loop": 0, "quality": FRAME_QUALITY}
        frames[0].save(file, format, save_all=True, append_images=frames[1:], **options)

    movie = BytesIO()
    write(movie, "webp")
    image = image_tag(movie.getvalue(), alt, width)
    # The summary doubles as a stop button for readers whom the motion distracts.
    html = f'<details class="facelab-animation" open><summary>Movie</summary>{image}</details>'
    publish(html, alt, save, {".gif": write, ".webp": write})


def _frames_of_figures(figures: Iterable[Figure]) -> tuple[list[Image.Image], int]:
    frames, width = [], 0
    for figure in figures:
        if not isinstance(figure, Figure):
            raise TypeError(
                "animate needs Matplotlib figures, or one array of (frames, height, width), "
                f"but one of these frames is a {type(figure).__name__}."
            )
        frames.append(rasterise(figure))
        width = page_width(figure)
    return frames, width


def _frames_of_array(video: Array) -> tuple[list[Image.Image], int]:
    """Values from 0 to 1 are drawn as they are. Others are scaled, with zero mid-grey if signed."""
    video = as_floats(video, "The movie", ("frames", "height", "width"))
    is_footage = video.min() >= 0 and video.max() <= 1
    levels = grey_levels(video, "photo" if is_footage else "shared")
    frames = [Image.fromarray(np.rint(255 * frame).astype(np.uint8)) for frame in levels]
    return frames, max(video.shape[2], ARRAY_WIDTH)
