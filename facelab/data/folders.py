"""Load your own faces, from pictures or from an array."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np

from facelab._browser import IN_BROWSER
from facelab._checks import Array, check_count
from facelab._iterations import progress_bar, warn
from facelab._threads import parallel_map
from facelab.data._arrays import SUFFIXES, read_faces
from facelab.data._copies import copies, without_spares
from facelab.data._files import File, files_in, locate
from facelab.data._people import is_rule, people_in
from facelab.data._pictures import check_total, natural_key, pictures_among, read_grey, shape_of
from facelab.data.detection import ORL_SHAPE, find_face
from facelab.data.faces import Faces, matches

Size = tuple[int, int] | None
DETECTION_SIDE = 1200  # A large photograph is decoded at no less than this.


def load_faces(
    path: str | os.PathLike[str],
    size: Size = None,
    person: str | re.Pattern[str] | Callable[[Any], object] | Literal[False] | None = None,
    *,
    detect: bool = False,
    exclude: str | Sequence[str] | None = None,
) -> Faces:
    """Load faces in grey, from a folder, a zip, one photograph, or a file of arrays.

    The page "Your own data" has the layouts, formats and limits. Give each person a folder
    (anna/1.jpg), or start each file's name with its person and a number (anna_03.jpg). Where it
    is not clear who is who, nothing is guessed: the error shows what was found.

    Args:
        path: A folder, a zip, a picture, or a .mat, .npy, .npz or .csv file.
        size: (height, width). Each picture is cropped about its centre to these proportions and
            then resized. Without it, the pictures must all be one size. For a matrix with an
            image in each row or column, it is the images' shape.
        person: Who is in each picture. Give a regular expression, whose first group picks the
            person out of the file's path, as in `r"(yaleB\\d+)_"`; or a function of that path; or
            one name for every picture; or False, for no labels.
        detect: Find the face in each photograph, and crop and align it, at 112 × 92 unless `size`
            is given. Photographs with no face, or several, are left out and named in a warning.
        exclude: Patterns of files or folders to leave out, such as "*Ambient*".

    Returns:
        Faces, with the files' paths as `names`, in natural order (s2 before s10).

    Raises:
        FileNotFoundError: There is nothing at `path`.
        ValueError: A picture cannot be read, differs in size, or has no clear person.
            The message names the file.
    """
    if size is not None:
        if np.shape(size) != (2,):
            raise ValueError(f"size must be (height, width), such as (112, 92), not {size!r}.")
        check_count(size[0], "size's height")
        check_count(size[1], "size's width")
    root = locate(path)
    if root.is_file() and root.suffix.lower() in SUFFIXES:
        if detect or exclude or is_rule(person):
            raise ValueError(
                "detect, exclude and patterns for person are for pictures, not arrays."
            )
        faces = read_faces(root, size)
        one_name = [str(person)] * len(faces) if person else None
        return faces if person is None else Faces(faces.images, one_name)
    with files_in(root) as files:
        pictures = _pictures(root, files, [exclude] if isinstance(exclude, str) else exclude or [])
        paths, shapes = [file.path for file in pictures], [shape_of(file) for file in pictures]
        is_alone = root.is_file() and [root.name] == [path.name for path in paths]
        people = people_in(paths, False if person is None and is_alone else person)
        size = size or (ORL_SHAPE if detect else None)
        check_total(len(paths), size or max(shapes, key=np.prod))
        greys, left_out = _read_all(pictures, size, detect)
    areas = [height * width for height, width in shapes]
    is_one_label = person is False or set(people) == {person}
    repeats = set() if is_one_label else copies(paths, people, greys, areas)
    left_out |= dict.fromkeys(repeats - left_out.keys(), "a second copy")
    reasons = "; ".join(f"{paths[i]} ({left_out[i]})" for i in sorted(left_out)[:100])
    kept = sorted(
        set(range(len(paths))) - left_out.keys(), key=lambda i: (natural_key(people[i]), i)
    )
    if not kept:
        raise ValueError(f"No picture has one clear face, seen from the front: {reasons}.")
    for i in kept:
        if greys[i].shape != greys[kept[0]].shape:
            or_detect = "" if IN_BROWSER else "or detect=True to find their faces, "
            raise ValueError(
                f"{paths[i]} has (height, width) {greys[i].shape}, but {paths[kept[0]]} has "
                f"{greys[kept[0]].shape}. Pass size=(112, 92), say, to crop and resize them all, "
                f"{or_detect}or leave some out with exclude=."
            )
    if left_out:
        warn(f"Left out {len(left_out)} of {len(paths)} pictures: {reasons}.", UserWarning)
    labels = [people[i] for i in kept] if people[0] else None
    return Faces(np.stack([greys[i] for i in kept]), labels, [str(paths[i]) for i in kept])


def _pictures(root: Path, files: list[File], exclude: Sequence[str]) -> list[File]:
    wanted = [f for f in files if not any(matches(str(f.path), pattern) for pattern in exclude)]
    if not (pictures := pictures_among(without_spares(wanted))):
        found = ", ".join(str(file.path) for file in wanted[:5]) or "nothing"
        raise ValueError(
            f"There are no pictures in {root}{', less those excluded' * bool(exclude)}: it holds "
            f"{found}. For a file of arrays, give that file's own path."
        )
    return pictures


def _read_all(pictures: list[File], size: Size, detect: bool) -> tuple[list[Array], dict[int, str]]:
    """Each picture's face, and for those that have no single one, why."""
    problems: dict[int, str] = {}
    decoding, jobs = Lock(), range(len(pictures))

    def read(i: int) -> Array:
        with decoding:  # which filters warnings, and so cannot be done by two threads at once
            bar.update()
            if not (detect and size):
                return read_grey(pictures[i], size)
            photograph = read_grey(pictures[i], least=DETECTION_SIDE)
        found = find_face(photograph, size)
        if found.n_faces != 1:
            problems[i] = f"{found.n_faces} faces" if found.n_faces else "no face"
        return np.zeros(size, np.float32) if found.face is None else found.face

    with progress_bar(len(pictures), "Reading faces") as bar:
        return parallel_map(read, jobs) if detect else [*map(read, jobs)], problems
