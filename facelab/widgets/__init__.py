"""Explorers, movies and things to hold, written once for both JupyterLab and the book."""

from facelab.widgets.animation import animate
from facelab.widgets.explorer import explore
from facelab.widgets.handles import LinearModel, dials, paint, point, score, unmix
from facelab.widgets.slider import Slider

__all__ = [
    "LinearModel",
    "Slider",
    "animate",
    "dials",
    "explore",
    "paint",
    "point",
    "score",
    "unmix",
]
