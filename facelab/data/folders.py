"""Load your own faces, from pictures or from an array."""

import os
import re
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from threading import Lock
from typing import Any, Literal

import numpy as np

from facelab._browser import IN_BROWSER
from facelab._checks import Array, check_count
from facelab._messages import progress_bar
from facelab._threads import parallel_map
from facelab.data._arrays import read_faces
from facelab.data._containers import READERS
from facelab.data._copies import find_copies
from facelab.data._files import File, files_in, locate
from facelab.data._listing import LeftOut, describe, describe_crops, list_pictures, report
from facelab.data._people import is_rule, people_in
from facelab.data._pictures import check_total, natural_key, shape_of
from facelab.data._preparing import NoSingleFace, face_in, read_photograph
from facelab.data.detection import ORL_SHAPE
from facelab.data.faces import Faces, Preparation, matches

Size = tuple[int, int]
Person = str | re.Pattern[str] | Callable[[Any], object] | Literal[False] | None


def load_faces(
    path: str | os.PathLike[str],
    size: Size | None = None,
    person: Person = None,
    *,
    detect: bool = False,
    exclude: str | Sequence[str] | None = None,
    tidy: bool = True,
    order: str | None = None,
    white: float | None = None,
) -> Faces:
    """Load faces in grey, from a folder, a zip, one photograph, or a file of arrays.

    Give each person a folder (anna/1.jpg), or start each file's name with its person and a number
    (anna_03.jpg). The page "Your own data" has all the conventions, formats and limits. One warning
    names any pictures that were left out or cropped.

    Args:
        path: A folder, a zip, a picture, or a .mat, .npy, .npz or .csv file.
        size: (height, width). Each picture is cropped about its centre to these proportions and
            then resized. Without it, the pictures must all be one size. For a matrix with an
            image in each row or column, it is the images' shape.
        person: Who is in each picture. Give a regular expression, whose first group picks the
            person out of the file's path, as in `r"(yaleB\\d+)_"`; or a function of that path; or
            one name for every picture; or False, for no labels.
        detect: Find the face in each photograph, and crop and align it, at 112 × 92 unless `size`
            is given. Photographs with no face, or with several, are left out.
        exclude: Patterns of files or folders to leave out, such as "*Ambient*".
        tidy: Leave out thumbnails, and second copies of a person's photograph. Copies are kept
            if `person` is False or one name.
        order: For a matrix of images, "C" if each image's pixels run row by row, or "F" if they run
            column by column. The default is "F" for .mat, and "C" for the other formats.
        white: For an array file, the value that is white. The default is 255 for uint8, and
            65,535 for uint16. Other numbers must run from 0 to 1, or from 0 to 255.

    Returns:
        Faces, with the files' paths as `names`, in natural order (s2 before s10).

    Raises:
        FileNotFoundError: There is nothing at `path`.
        ValueError: A picture cannot be read, differs in size, or has no clear person. Or an array
            does not follow the conventions. The message names the file or the row.
    """
    if size is not None:
        size = _checked_size(size)
    root = locate(path)
    if root.is_file() and root.suffix.lower() in READERS:
        if detect or exclude or is_rule(person):
            raise ValueError("detect, exclude and a rule for person are for pictures, not arrays.")
        return read_faces(root, size, person, order, white)
    if order is not None or white is not None:
        raise ValueError("order and white are for arrays, not pictures.")
    patterns = [exclude] if isinstance(exclude, str) else list(exclude or [])
    with files_in(root) as files:
        is_one_photograph = root.is_file() and [file.path.name for file in files] == [root.name]
        if is_one_photograph and person is None:
            person = False
        pictures, left_out = _pictures_in(root, files, patterns, tidy)
        return _load_pictures(pictures, left_out, size, person, detect, tidy)


def _checked_size(size: Size) -> Size:
    if np.shape(size) != (2,):
        raise ValueError(f"size must be (height, width), such as (112, 92), not {size!r}.")
    height, width = size
    check_count(height, "size's height")
    check_count(width, "size's width")
    return int(height), int(width)


def _pictures_in(
    root: Path, files: list[File], exclude: list[str], tidy: bool
) -> tuple[list[File], LeftOut]:
    def is_excluded(file: File) -> bool:
        return any(matches(str(file.path), pattern) for pattern in exclude)

    wanted = [file for file in files if not is_excluded(file)]
    pictures, left_out = list_pictures(wanted, tidy)
    if not pictures:
        place = f"{root}, less those excluded" if exclude else str(root)
        found = ", ".join(str(file.path) for file in wanted[:5]) or "nothing"
        raise ValueError(
            f"There are no pictures in {place}: it holds {found}. "
            "For a file of arrays, give that file's own path."
        )
    return pictures, left_out


def _load_pictures(
    pictures: list[File],
    left_out: LeftOut,
    size: Size | None,
    person: Person,
    detect: bool,
    tidy: bool,
) -> Faces:
    paths = [file.path for file in pictures]
    shapes = [shape_of(file) for file in pictures]
    people = [""] * len(paths) if person is False else people_in(paths, person)
    if detect and size is None:
        size = ORL_SHAPE
    usual_shape = Counter(shapes).most_common(1)[0][0]
    if size is None:
        _check_room(pictures, shapes)
    else:
        check_total(len(paths), size)

    preparation = Preparation(size or usual_shape, resize=size is not None, detect=detect)
    images, failures = _read_faces(pictures, preparation)
    left_out = left_out | failures
    labels_come_from_paths = person is None or is_rule(person)
    if tidy and labels_come_from_paths:
        areas = [height * width for height, width in shapes]
        for copy, original in find_copies(paths, people, images, areas).items():
            left_out[paths[copy]] = f"a second copy of {paths[original]}; tidy=False keeps it"

    kept = [index for index, path in enumerate(paths) if path not in left_out]
    kept.sort(key=lambda index: natural_key(people[index]))
    if not kept:
        raise ValueError(
            f"No picture has one clear face, seen from the front: {describe(left_out)}."
        )
    _check_one_size([pictures[i] for i in kept], [images[i].shape for i in kept])
    crops = describe_crops([shapes[i] for i in kept], size) if size and not detect else []
    report(left_out, crops)

    labels = None if person is False else [people[i] for i in kept]
    faces = Faces(np.stack([images[i] for i in kept]), labels, [str(paths[i]) for i in kept])
    faces.preparation = Preparation(faces.shape, preparation.resize, detect)
    return faces


def _read_faces(pictures: list[File], preparation: Preparation) -> tuple[list[Array], LeftOut]:
    """Each picture's face. A picture that has no single face gets a blank, and a reason."""
    failures: LeftOut = {}
    # Decoding filters warnings, which two threads cannot safely do at once.
    decoding = Lock()

    def read_face(file: File) -> Array:
        with decoding:
            photograph = read_photograph(file, preparation)
            bar.update()
        try:
            return face_in(photograph, preparation)
        except NoSingleFace as reason:
            failures[file.path] = str(reason)
            return np.zeros(preparation.shape, np.float32)

    with progress_bar(len(pictures), "Reading faces") as bar:
        if preparation.detect:
            return parallel_map(read_face, pictures), failures
        return [read_face(file) for file in pictures], failures


def _check_room(pictures: list[File], shapes: list[Size]) -> None:
    """Refuse too many pixels before any is decoded. If the sizes differ, that is the cause."""
    try:
        check_total(len(pictures), max(shapes, key=np.prod))
    except ValueError:
        _check_one_size(pictures, shapes)
        raise


def _check_one_size(pictures: list[File], shapes: Sequence[tuple[int, ...]]) -> None:
    usual_shape, n_usual = Counter(shapes).most_common(1)[0]
    odd = [index for index, shape in enumerate(shapes) if shape != usual_shape]
    if not odd:
        return
    examples = ", ".join(f"{pictures[index].path} has {shapes[index]}" for index in odd[:3])
    remedies = "pass size=(112, 92), say, to crop and resize them all"
    if not IN_BROWSER:
        remedies += ", or detect=True to find their faces"
    raise ValueError(
        f"The pictures differ in size. {n_usual:,} have the (height, width) {usual_shape}, and "
        f"{len(odd):,} do not: {examples}. If those are not faces, leave them out with exclude=. "
        f"Otherwise {remedies}."
    )
