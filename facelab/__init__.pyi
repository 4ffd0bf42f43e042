from . import (
    autoencoder,
    course,
    data,
    ica,
    nmf,
    pca,
    plots,
    recognition,
    sfa,
    sparse_coding,
    widgets,
)

__version__: str
__all__ = [
    "autoencoder",
    "course",
    "data",
    "ica",
    "nmf",
    "pca",
    "plots",
    "recognition",
    "sfa",
    "sparse_coding",
    "widgets",
]
