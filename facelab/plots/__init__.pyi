from . import faces, ica, ica_faces, movies, nmf, patches, recognition, slow, space_time, who
from .canvas import COLOURS, panels
from .charts import bars, convergence, curves, histograms
from .display import diagram, show, table
from .images import image_rows, montage

__all__ = [
    "COLOURS",
    "bars",
    "convergence",
    "curves",
    "diagram",
    "faces",
    "histograms",
    "ica",
    "ica_faces",
    "image_rows",
    "montage",
    "movies",
    "nmf",
    "panels",
    "patches",
    "recognition",
    "show",
    "slow",
    "space_time",
    "table",
    "who",
]
