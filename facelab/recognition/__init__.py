"""Face codes as scikit-learn transformers, and how well they recognise (chapters 1, 3, 4, 7, 11).

A code is fitted to a gallery of known faces, and a probe is named after the gallery image whose
code is nearest. Give the images as a `Faces`, or as a matrix with one image a row.
"""

from facelab.recognition.architectures import ArchitectureI, ArchitectureII
from facelab.recognition.combination import combine
from facelab.recognition.comparison import Comparison
from facelab.recognition.eigenfaces import Eigenfaces
from facelab.recognition.fisherfaces import Fisherfaces
from facelab.recognition.intervals import Estimate
from facelab.recognition.matching import (
    cosine,
    cumulative_match,
    discriminability,
    euclidean,
    identify,
    match_ranks,
    similarity,
    unit_length,
)
from facelab.recognition.nmf_faces import NMFFaces
from facelab.recognition.probes import add_noise, occlude, side_light
from facelab.recognition.recogniser import Recogniser, centred_pixels
from facelab.recognition.study import compare_codes, standard_codes, standard_conditions
from facelab.recognition.verification import ROC, roc

__all__ = [
    "ROC",
    "ArchitectureI",
    "ArchitectureII",
    "Comparison",
    "Eigenfaces",
    "Estimate",
    "Fisherfaces",
    "NMFFaces",
    "Recogniser",
    "add_noise",
    "centred_pixels",
    "combine",
    "compare_codes",
    "cosine",
    "cumulative_match",
    "discriminability",
    "euclidean",
    "identify",
    "match_ranks",
    "occlude",
    "roc",
    "side_light",
    "similarity",
    "standard_codes",
    "standard_conditions",
    "unit_length",
]
