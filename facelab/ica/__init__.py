"""Independent component analysis by Infomax, as in chapter 2.

X is signals × samples. To read the code, begin with `equations.py`. `infomax`, in `fit.py`, runs
them to convergence. Centring and sphering are in `facelab.pca`.
"""

from facelab.ica.equations import (
    angle,
    block_update,
    change,
    gradient,
    log_density,
    log_likelihood,
    logistic,
    natural_gradient,
    relative_gradient,
    stability,
    sweep,
)
from facelab.ica.fit import BARTLETT_SCHEDULE, infomax
from facelab.ica.measures import (
    amari_distance,
    cores,
    kurtosis,
    levelled,
    mean_mutual_information,
    mutual_information,
)
from facelab.ica.result import InfomaxResult

__all__ = [
    "BARTLETT_SCHEDULE",
    "InfomaxResult",
    "amari_distance",
    "angle",
    "block_update",
    "change",
    "cores",
    "gradient",
    "infomax",
    "kurtosis",
    "levelled",
    "log_density",
    "log_likelihood",
    "logistic",
    "mean_mutual_information",
    "mutual_information",
    "natural_gradient",
    "relative_gradient",
    "stability",
    "sweep",
]
