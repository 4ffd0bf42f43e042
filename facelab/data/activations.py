"""What a deep network made of the ORL faces, recorded once so that nobody need run it."""

from dataclasses import dataclass

import numpy as np

from facelab._checks import Array
from facelab.data.samples import BUNDLED

STEPS = {"patches": 0.5, "units": 0.25, "embeddings": 0.15}  # Each is stored as whole steps.


@dataclass(frozen=True, eq=False, repr=False)
class Activations:
    """The output of DINOv2-small's last layer, for the faces of `load_orl` in their order.

    The network cuts a face, enlarged to 168 × 140, into 12 × 10 patches. It gives 384 numbers, its
    raw units, for each patch, and 384 more for the whole image. All arrays are float32.

    Attributes:
        patches: (400, 12, 10, 64), each patch's first 64 principal components, which hold 89% of
            the variance. `patches.reshape(-1, 64)` has one sample a row.
        components: (64, 384). `patches @ components + mean` approximates all the raw units.
        mean: (384,).
        units: (400, 12, 10, 24), the first 24 raw units themselves, with no reduction.
        embeddings: For each name in `standard_conditions()`, (400, 384): the whole-image output
            for chapter 7's probes, which are `load_orl().shrink(2)` under that condition.
    """

    patches: Array
    components: Array
    mean: Array
    units: Array
    embeddings: dict[str, Array]

    def __repr__(self) -> str:
        return f"Activations(DINOv2-small on {len(self.patches)} faces, precomputed)"


def load_activations() -> Activations:
    """A deep network's precomputed responses to the ORL faces, for chapter 12.

    They are rounded, to save space. `python scripts/record_activations.py` records them again.
    Credit: DINOv2-small (Apache-2.0), by Oquab et al. (2023) at Meta AI.

    >>> load_activations().patches.shape
    (400, 12, 10, 64)
    """
    with np.load(BUNDLED / "activations.npz") as stored:
        arrays = {name: stored[name] * np.float32(step) for name, step in STEPS.items()}
        conditions = stored["conditions"].tolist()
        # The patches and units are stored with their last axis first, which compresses better.
        return Activations(
            patches=np.moveaxis(arrays["patches"], 0, -1).copy(),
            components=stored["components"].astype(np.float32),
            mean=stored["mean"],
            units=np.moveaxis(arrays["units"], 0, -1).copy(),
            embeddings=dict(zip(conditions, arrays["embeddings"], strict=True)),
        )
