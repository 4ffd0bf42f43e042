"""Measure what each basis is tuned to, as a physiologist would measure a cell.

Explained in "Space-time sparse coding". Angles are in degrees, anticlockwise from rightwards as
the picture is seen, so 90 is up.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import fft2

from facelab._checks import Array, as_floats
from facelab._threads import own_threads
from facelab.sparse_coding.hebbian import normalize
from facelab.sparse_coding.model import BASIS_AXES
from facelab.sparse_coding.stimuli import grating, gratings

DRIFT_CORRELATION = 0.7
DRIFT_SHIFT = 0.25
PEAK = 0.7  # A spectrum's peak is the part that passes this share of its largest power.
F_ACROSS = np.arange(-707, 708) / 1000  # cycles per pixel, out to a spectrum's corners at √½


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """Measurements of bases. Each array has one entry for each basis.

    Attributes:
        orientation: The angle across the stripes, in [0, 180). Vertical stripes give 0.
        frequency: The peak spatial frequency, in cycles per pixel.
        speed: Pixels per frame across the stripes. Motion along them cannot be seen. It means
            little unless `correlation` is high.
        direction: Where the stripes move to, in [0, 360): `orientation`, or its opposite.
        correlation: How well each frame, moved by `speed`, matches the next. At most 1.
        orientedness: 1 if all the power lies at one orientation, near 0 if it is spread evenly.
        centre: (n_bases, 2), the row and column of the centre of energy.
        spread: The root-mean-square distance of the energy from its centre, in pixels.
            Noise that fills a patch gives about 0.41 of the patch's side.
        duration: The same in time, in frames.
    """

    orientation: Array
    frequency: Array
    speed: Array
    direction: Array
    correlation: Array
    orientedness: Array
    centre: Array
    spread: Array
    duration: Array

    @property
    def drifts(self) -> Array:
        """Whether successive frames correlate above 0.7 under a shift of at least ¼ pixel."""
        return (self.correlation > DRIFT_CORRELATION) & (self.speed >= DRIFT_SHIFT)

    @property
    def drift_share(self) -> float:
        """The fraction of the bases that drift."""
        return float(self.drifts.mean())

    def __repr__(self) -> str:
        return f"Tuning({len(self.speed)} bases, of which {self.drifts.sum()} drift)"


@own_threads()
def measure_bases(bases: ArrayLike) -> Tuning:
    """Find each basis's orientation, spatial frequency, speed, direction and extent.

    Args:
        bases: (n_bases, frames, height, width). With one frame, speed and correlation are 0.

    >>> from facelab.sparse_coding import drifting_gabor
    >>> tuning = measure_bases([drifting_gabor(direction=90, frequency=0.2, speed=1.0)])
    >>> print(tuning.direction.round(), tuning.frequency.round(2), tuning.speed.round(1))
    [90.] [0.2] [1.]
    """
    bases = normalize(as_floats(bases, "bases", BASIS_AXES).astype(np.float64))
    # Padding samples the spectrum finely, and keeps a shifted frame from wrapping round.
    size = max(64, 4 * max(bases.shape[2:]))
    f = np.fft.fftfreq(size) - 1j * np.fft.fftfreq(size)[:, None]  # rightwards + i·upwards
    angle, frequency, orientedness = np.zeros((3, len(bases)))
    cross_spectra = np.zeros((len(bases), len(F_ACROSS)), complex)
    for i, basis in enumerate(bases):
        if not basis.any():
            continue
        spectra = fft2(basis, (size, size))
        angle[i], frequency[i], orientedness[i] = _spatial_tuning(spectra, f)
        f_across = (f * np.exp(-1j * angle[i])).real
        cross_spectra[i] = _cross_spectrum(spectra, f_across)

    shift, correlation = _common_shift(cross_spectra, reach=min(bases.shape[2:]) / 2)
    degrees = np.degrees(angle).round(6)
    centre, spread, duration = _extent(bases**2)
    return Tuning(
        orientation=degrees % 180,
        frequency=frequency,
        speed=np.abs(shift),
        direction=np.where(shift < 0, degrees + 180, degrees) % 360,
        correlation=correlation,
        orientedness=orientedness,
        centre=centre,
        spread=spread,
        duration=duration,
    )


def _spatial_tuning(spectra: Array, f: Array) -> tuple[float, float, float]:
    """One basis's angle in radians, peak frequency and orientedness, from its frames' spectra."""
    power = np.sum(np.abs(spectra) ** 2, axis=0)
    peak = np.maximum(power - PEAK * power.max(), 0)
    # Doubling the angles makes f and −f, which are the same grating, agree. f = 0 has no angle.
    doubled = np.where(f == 0, 0, np.exp(2j * np.angle(f)))
    angle = np.angle(np.sum(peak * doubled)) / 2
    frequency = np.average(np.abs(f), weights=peak)
    orientedness = np.abs(np.average(doubled, weights=power))
    return angle, frequency, orientedness


def _cross_spectrum(spectra: Array, f_across: Array) -> Array:
    """Each frame's spectrum times the next one's, pooled along the stripes at each of F_ACROSS."""
    earlier, later = spectra[:-1], spectra[1:]
    scale = np.linalg.norm(earlier) * np.linalg.norm(later) or 1
    products = np.sum(later * earlier.conj(), axis=0) / scale
    bins = np.rint(1000 * f_across).astype(int) + len(F_ACROSS) // 2
    pooled = np.zeros(len(F_ACROSS), complex)
    np.add.at(pooled, bins.ravel(), products.ravel())
    return pooled


def _common_shift(cross: Array, reach: float) -> tuple[Array, Array]:
    """The one shift across the stripes that best carries each frame onto the next, and how well.

    By the shift theorem, moving a frame by d multiplies its spectrum by exp(−2πi f d).
    """
    # Stripes also match a whole period away, nearly as well, so even the first search must be fine.
    tenths = np.linspace(-reach, reach, int(20 * reach) + 1)
    hundredths = np.linspace(-0.1, 0.1, 21)
    best = np.zeros(len(cross))
    for shifts in tenths, hundredths:
        moved = cross * np.exp(2j * np.pi * np.outer(best, F_ACROSS))
        match = (moved @ np.exp(2j * np.pi * np.outer(F_ACROSS, shifts))).real
        best += shifts[match.argmax(axis=1)]
    best[~cross.any(axis=1)] = 0  # A blank basis, or one of a single frame, does not move.
    return best, match.max(axis=1)


def _extent(energy: Array) -> tuple[Array, Array, Array]:
    """The centre, spread and duration of each basis's energy, which sums to 1."""
    places = np.indices(energy.shape[1:]).reshape(3, -1).T  # frame, row and column
    weights = energy.reshape(len(energy), -1)
    mean = weights @ places
    variance = np.maximum(weights @ places**2 - mean**2, 0)
    return mean[:, 1:], np.sqrt(variance[:, 1:].sum(axis=1)), np.sqrt(variance[:, 0])


def grating_response(basis: Array, direction: ArrayLike, frequency: float, speed: float) -> Array:
    """The amplitude of a basis's filter output as a grating drifts over it, in each direction."""
    f = frequency * np.exp(1j * np.radians(direction))
    even = np.tensordot(grating(basis.shape, f, speed, phase=0), basis, axes=3)
    odd = np.tensordot(grating(basis.shape, f, speed, phase=90), basis, axes=3)
    return np.hypot(even, odd)


def grating_responses(respond: Callable[[Array], Array], side: int) -> Array:
    """What still gratings add to a blank patch's features: (features, rows, columns, phases).

    `respond` takes (patches, pixels) and returns (patches, features). Rows run from 0.3 down to
    −0.3 cycles per pixel vertically, columns from −0.3 to 0.3 horizontally, and phases by 30°.
    """
    stripes = gratings(side)
    change = respond(stripes.reshape(-1, side**2)) - respond(np.zeros((1, side**2)))
    return change.T.reshape(-1, *stripes.shape[:3])


def preferred_grating(responses: Array) -> tuple[int, int]:
    """The row and column at which one feature's `grating_responses` have the most power."""
    power = np.mean(responses.astype(float) ** 2, axis=-1)
    return divmod(int(power.argmax()), power.shape[1])


def phase_modulation(responses: Array) -> float:
    """One feature's range as its preferred grating slides, over its largest response.

    It is 2 for a linear filter, and 0 for a feature that ignores where the stripes are. It is NaN
    for one that never responds.
    """
    cycle = responses[preferred_grating(responses)]
    if not cycle.any():
        return np.nan
    return float(np.ptp(cycle) / np.abs(cycle).max())
