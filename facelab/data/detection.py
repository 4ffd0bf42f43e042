"""Find the face in a photograph: a cascade proposes boxes, and face space judges them."""

from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from facelab._browser import require_computer
from facelab._checks import Array, as_floats
from facelab._threads import own_threads
from facelab.data.alignment import COARSE_COMPONENTS, COMPONENTS, blur, congeal, crop, refine
from facelab.data.faces import as_brightness
from facelab.data.samples import load_orl
from facelab.pca import PCAResult

ORL_SHAPE = 112, 92
# These two were measured on ORL, and place its frame around one of the cascade's boxes.
BOX_WIDTH = 0.78  # of the frame's height
FRAME_CENTRE = 0.5 + 0.42j  # from the box's top left corner, in box widths
NARROWEST_BOX = 24  # pixels, the size at which the cascade was trained
MOST_CANDIDATES = 6
SECOND_FACE_VOTES = 30
SECOND_FACE_SIZE = 0.7  # of the main face's height. A smaller face is in the background.


class Search(NamedTuple):
    """One pass of the cascade over a photograph."""

    longer_side: int  # The photograph is resized to this.
    degrees: float  # It is then turned by this.
    widest_box: int
    votes_needed: int


# The later searches run only if no face has been found. Each is another chance to be fooled, so
# they ask for more votes.
SEARCHES = (
    Search(longer_side=400, degrees=0, widest_box=400, votes_needed=21),
    Search(longer_side=240, degrees=20, widest_box=240, votes_needed=40),
    Search(longer_side=240, degrees=-20, widest_box=240, votes_needed=40),
    Search(longer_side=640, degrees=0, widest_box=36, votes_needed=45),
)


@dataclass(frozen=True, eq=False)
class Detection:
    """What `find_face` found. The candidates come in order, with the best first.

    Attributes:
        face: The face, cropped and aligned, or None if there is none.
        n_faces: How many faces there are of about that one's size, or larger.
        boxes: (candidates, 2), the cascade's windows, as poses (c, z). c is the centre, as the
            complex number column + i·row, and z is the height times exp(i·angle).
        poses: (candidates, 2), the same once they have moved nearer to face space.
        distances: (candidates,), each one's squared distance from face space there.
        votes: (candidates,), how many boxes the cascade finds on a closer look at each, before
            and after moving, and in a mirror.
    """

    face: Array | None
    n_faces: int
    boxes: Array
    poses: Array
    distances: Array
    votes: Array


@cache
def _models() -> tuple[Any, Array, PCAResult]:
    """The cascade, and the window and face space that judge its boxes."""
    require_computer("Finding faces")
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    _, points, space = congeal(load_orl().shrink(2).images[::2], passes=1)
    return Cascade(lbp_frontal_face_cascade_filename()), points, space


@own_threads()
def find_face(photograph: ArrayLike, size: tuple[int, int] = ORL_SHAPE) -> Detection:
    """Find, crop and align the main face in a grey photograph (chapter 11).

    The face must look at the camera, lean by under about 25°, and be at least a twenty-fifth as
    wide as the photograph's longer side. The face space is that of the ORL faces.

    Args:
        photograph: (height, width), 8-bit or from 0 to 1.
        size: The face's (height, width). Its height spans the head, as in ORL.
    """
    photograph = as_floats(as_brightness(photograph), "photograph", ("height", "width"))
    picture = Image.fromarray(photograph.astype(np.float32, copy=False))
    for search in SEARCHES:
        scale = min(search.longer_side / max(picture.size), 2)
        new_size = [max(1, round(scale * side)) for side in picture.size]
        resized = picture.resize(new_size, reducing_gap=2)
        boxes = _propose(resized, search)
        poses, distances, votes = _judge(np.asarray(resized), boxes)
        is_face = votes >= search.votes_needed
        if is_face.any():
            break

    # Faces come first. Among them, prefer many votes, a large size and a small distance.
    merit = 0.15 * np.log(votes + 1) + 0.2 * np.log(np.abs(poses[:, 1])) - distances
    order = np.lexsort([-merit, ~is_face])
    boxes, poses = _before_resizing(boxes[order], scale), _before_resizing(poses[order], scale)
    distances, votes = distances[order], votes[order]
    if not is_face.any():
        return Detection(None, 0, boxes, poses, distances, votes)
    face = crop(photograph, poses[0], size)
    return Detection(face, _count_faces(poses, votes), boxes, poses, distances, votes)


def _before_resizing(poses: Array, scale: float) -> Array:
    # Resizing keeps a picture's corner still, and that is half a pixel from its first pixel.
    half_a_pixel = np.array([0.5 + 0.5j, 0])
    return (poses + half_a_pixel) / scale - half_a_pixel


def _count_faces(poses: Array, votes: Array) -> int:
    """The first candidate, and each other that is large and sure, and is not an earlier one."""
    centres, heights = poses[:, 0], np.abs(poses[:, 1])
    n_faces = 1
    for k in range(1, len(poses)):
        is_repeat = np.any(np.abs(centres[:k] - centres[k]) < heights[:k] / 2)
        is_large = heights[k] > SECOND_FACE_SIZE * heights[0]
        if is_large and votes[k] >= SECOND_FACE_VOTES and not is_repeat:
            n_faces += 1
    return n_faces


def _propose(picture: Image.Image, search: Search) -> Array:
    """The poses at which two or more of the cascade's boxes agree."""
    margin = min(*picture.size, search.widest_box) // 10  # for a face that fills its picture
    turned = np.asarray(picture.rotate(search.degrees, Image.Resampling.BILINEAR))
    padded = np.pad(turned, margin, "edge")
    centres, widths = _scan(padded, growth=1.13, narrowest=NARROWEST_BOX, widest=search.widest_box)
    centres = centres - complex(margin, margin)

    middle = complex(*picture.size) / 2
    turn_back = np.exp(1j * np.radians(search.degrees))
    poses = []
    for group in _groups_that_agree(centres, widths):
        c = middle + (centres[group].mean() - middle) * turn_back
        z = widths[group].mean() / BOX_WIDTH * turn_back
        poses.append([c, z])
    return np.array(poses, complex).reshape(-1, 2)


def _groups_that_agree(centres: Array, widths: Array) -> list[Array]:
    """Masks of two or more boxes with about the same place and size, the largest group first."""
    have_like_centres = np.abs(centres[:, None] - centres) < 0.3 * widths
    have_like_widths = np.abs(np.log(widths[:, None] / widths)) < 0.45
    agree = have_like_centres & have_like_widths
    groups: list[Array] = []
    while len(groups) < MOST_CANDIDATES:
        group_sizes = agree.sum(axis=1)
        if group_sizes.max(initial=0) < 2:
            break
        group = agree[group_sizes.argmax()].copy()
        groups.append(group)
        agree[group, :] = False
        agree[:, group] = False
    return groups


def _judge(picture: Array, boxes: Array) -> tuple[Array, Array, Array]:
    """Each box's refined pose, its squared distance from face space there, and its votes."""
    if len(boxes) == 0:
        return boxes, np.empty(0), np.empty(0, int)
    _, points, space = _models()
    blurred = np.array([blur(picture, height=abs(z)) for _, z in boxes])
    poses, _ = refine(blurred, boxes, points, space, COARSE_COMPONENTS, steps=6)
    poses, distances = refine(blurred, poses, points, space, COMPONENTS, steps=6)
    votes_before = np.array([_votes(picture, box) for box in boxes])
    votes_after = np.array([_votes(picture, pose) for pose in poses])
    return poses, distances, votes_before + votes_after


def _votes(picture: Array, pose: Array) -> int:
    """The boxes in a close-up and in its mirror image. A chance likeness seldom gets many."""
    c, z = pose
    close_up = crop(picture, (c, 1.15 * z), (72, 64))
    n_boxes = 0
    for look in close_up, close_up[:, ::-1]:
        centres, _ = _scan(look, growth=1.08, narrowest=38, widest=60)
        n_boxes += len(centres)
    return n_boxes


def _scan(picture: Array, growth: float, narrowest: int, widest: int) -> tuple[Array, Array]:
    """The frame's centre, and the box's width, for every box that passes the cascade."""
    cascade, _, _ = _models()
    boxes = cascade.detect_multi_scale(
        picture,
        scale_factor=growth,
        step_ratio=1,
        min_size=(narrowest, narrowest),
        max_size=(widest, widest),
        # These two turn off scikit-image's own grouping, which invents boxes.
        min_neighbor_number=1,
        intersection_score_threshold=1.1,
    )
    corners = np.array([complex(box["c"], box["r"]) for box in boxes])
    widths = np.array([box["width"] for box in boxes], float)
    return corners + FRAME_CENTRE * widths, widths
