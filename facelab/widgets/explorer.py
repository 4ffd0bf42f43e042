"""Sliders over a figure. The book draws every frame beforehand, and a kernel draws on demand."""

import os
import sys
from collections.abc import Sequence
from itertools import product
from math import prod
from typing import Any

from matplotlib.figure import Figure

from facelab.plots.display import (
    FRAME_QUALITY,
    FileName,
    image_tag,
    in_notebook,
    page_width,
    publish,
    to_webp,
)
from facelab.widgets._element import element
from facelab.widgets._frozen import frozen
from facelab.widgets.slider import Draw, Slider, readout

MAX_FRAMES = 150  # beyond this a page is slow to build and to load


def explore(
    draw: Draw, alt: str = "", play: bool = False, save: FileName = None, **sliders: Slider
) -> None:
    """Show `draw(**values)` under sliders that choose the values.

    In a notebook, each move calls `draw`. It sees the notebook's variables, arrays and estimators
    as they were when this cell ran. When the book is built (FACELAB_STATIC=1), every combination is
    drawn beforehand and the page needs no kernel.

    Args:
        draw: Takes one keyword for each slider and returns a figure. Put slow fits in a function
            of their own under `functools.cache`, so that each is made once. The explorer
            empties that cache when it starts, since the data may have changed.
        alt: Describes the figure for readers who cannot see it.
        play: Add a button that steps through the first slider.
        save: An .html file to write the book's version to, which any browser can open. The
            notebook then shows that version too.
        **sliders: One `Slider` for each of `draw`'s arguments.
    """
    if not sliders or not all(isinstance(slider, Slider) for slider in sliders.values()):
        raise TypeError("explore needs a Slider for each argument, as in k=Slider([1, 2]).")
    frames = _Frames(frozen(draw), sliders, alt)
    spec = {"sliders": frames.controls(), "start": frames.start, "play": play}
    if os.environ.get("FACELAB_STATIC") == "1" or save is not None:
        settings = frames.every_setting()
        pictures = [frames.draw(choices, hidden=choices != frames.start) for choices in settings]
        html = element("explorer", spec | {"drawn": settings}, alt, "".join(pictures))
        publish(html, alt, save, {})
    elif in_notebook():
        from facelab.widgets._kernel import Line  # ipywidgets is slow to load.

        first_picture = frames.draw(frames.start)
        line = Line(frames.draw)
        spec |= {"drawn": [frames.start], "address": line.address}
        publish(element("explorer", spec, alt, first_picture), alt, None, {})
        line.place.display(line)
    else:
        publish("", alt, None, {})


class _Frames:
    """An explorer's pictures. A choice is the index of a slider's stop, or a number as typed."""

    def __init__(self, draw: Draw, sliders: dict[str, Slider], alt: str) -> None:
        self.draw_figure = draw
        self.sliders = sliders
        self.alt = alt
        self.labels = {name: slider.label or name for name, slider in sliders.items()}
        self.start = tuple(slider.values.index(slider.start) for slider in sliders.values())

    def controls(self) -> list[dict[str, Any]]:
        return [
            {
                "label": self.labels[name],
                "stops": [readout(value) for value in slider.values],
                "editable": bool(slider.editable),
            }
            for name, slider in self.sliders.items()
        ]

    def every_setting(self) -> list[tuple[int, ...]]:
        counts = [len(slider.values) for slider in self.sliders.values()]
        if prod(counts) > MAX_FRAMES:
            raise ValueError(
                f"These sliders make {prod(counts)} frames, and the book takes {MAX_FRAMES}."
            )
        return list(product(*(range(count) for count in counts)))

    def draw(self, choices: Sequence[int | str], hidden: bool = False) -> str:
        """The picture for one choice on each slider, as HTML."""
        values = {}
        for (name, slider), choice in zip(self.sliders.items(), choices, strict=True):
            values[name] = slider.chosen(choice, self.labels[name])
        figure = self.draw_figure(**values)
        if not isinstance(figure, Figure):
            raise TypeError(f"draw must return a Matplotlib figure, not {type(figure).__name__}.")
        if "matplotlib.pyplot" in sys.modules:
            sys.modules["matplotlib.pyplot"].close(figure)  # Or the notebook would show it twice.
        setting = ", ".join(f"{self.labels[name]}: {readout(values[name])}" for name in values)
        webp = to_webp(figure, FRAME_QUALITY)
        return image_tag(webp, f"{self.alt} ({setting})", page_width(figure), hidden)
