"""The one list of what may leave the instructor's clone.

    Pages        those in book/_toc.yml. Students do not get the `instructor_pages` of _config.yml.
    Assets       those that `assets` names in book/_config.yml
    Labs         those that have been released, exactly as `facelab labs` wrote them
    The package  its files of the kinds in PACKAGE_FILES

The wheel, the zip, the site and `facelab start` take their files from here, and from nowhere else.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from facelab.course.errors import CourseError
from facelab.course.files import WRITTEN, Folder
from facelab.course.material import NOTICE

CONTENTS, SETTINGS = "book/_toc.yml", "book/_config.yml"
CREDITS = "book/credits.md"  # It is the bundled data's notice, and has no file in book/.
RELEASED = "released.txt"  # beside the masters
PACKAGE_FILES = (
    "**/*.py",
    "**/*.pyi",
    "py.typed",
    "course/gradebook/templates/*.html",
    "course/gradebook/templates/*.js",
    "course/site/jupyterlite/jupyter-lite.json",
    "course/site/jupyterlite/scratch.ipynb",
    "course/site/jupyterlite/scripts/*.css",
    "course/site/jupyterlite/scripts/*.js",
    "course/student/jupyter/labconfig/*.json",
    "data/bundled/*.npz",
    "data/bundled/NOTICE.md",
    "plots/diagrams/*.svg",
    "widgets/browser/*.css",
    "widgets/browser/*.js",
)


@dataclass(frozen=True)
class Manifest:
    """Each list has paths from `source`, such as "book/05_nmf.ipynb"."""

    source: Path
    pages: list[str]
    instructor_pages: list[str]
    assets: list[str]
    labs: list[str]

    def read(self, name: str) -> bytes:
        return (NOTICE if name == CREDITS else self.source / name).read_bytes()

    @property
    def for_students(self) -> list[str]:
        return [*self.pages, *self.assets, *self.labs]

    @property
    def for_the_site(self) -> list[str]:
        return [*self.for_students, *self.instructor_pages, CONTENTS, SETTINGS]

    def report_left_out(self) -> None:
        """Name the files in book/ and labs/ that are not published, other than hidden ones."""
        paths = [*self.source.glob("book/**/*"), *self.source.glob("labs/**/*")]
        names = [path.relative_to(self.source).as_posix() for path in paths if path.is_file()]
        visible = [name for name in names if "/." not in name and "/_build/" not in name]
        if left_out := sorted(set(visible) - set(self.for_the_site)):
            others = f", and {len(left_out) - 10} more" if len(left_out) > 10 else ""
            print(f"Not published, since nothing lists them: {', '.join(left_out[:10])}{others}")


def read_manifest(source: Path) -> Manifest:
    settings = _read_yaml(source / SETTINGS)
    private = [Path(page).stem for page in settings.get("instructor_pages") or []]
    pages, instructor_pages = [], []
    for page in _pages_in(_read_yaml(source / CONTENTS)):
        name = _file_of(page, source)
        if Path(name).stem in private:
            instructor_pages.append(name)
        else:
            pages.append(name)
    assets = [name for pattern in settings.get("assets") or [] for name in _assets(pattern, source)]
    assets = [name for name in assets if name not in (*pages, *instructor_pages)]
    return Manifest(source, pages, instructor_pages, assets, _labs(source))


def package_files(package: Path) -> dict[str, bytes]:
    """The library and the commands, by their paths from the folder that holds `facelab`."""
    paths = sorted({path for pattern in PACKAGE_FILES for path in package.glob(pattern)})
    files = {}
    for path in paths:
        name = path.relative_to(package).as_posix()
        if not name.startswith("course/installed/") and "/." not in f"/{name}":
            files[f"facelab/{name}"] = path.read_bytes()
    return files


def released_labs(masters: Path) -> list[str]:
    """Such as ["lab1", "lab2"]. Until there is a list, no lab is released."""
    path = masters / RELEASED
    return path.read_text(encoding="utf-8-sig").split() if path.exists() else []


def _read_yaml(path: Path) -> dict[str, Any]:
    try:
        return yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise CourseError(f"{path} cannot be read: {error}") from None


def _pages_in(entry: dict[str, Any]) -> Iterator[str]:
    if "glob" in entry:
        raise CourseError(f"{CONTENTS} must name each page. Replace `glob: {entry['glob']}`.")
    for key in "root", "file":
        if key in entry:
            yield str(entry[key])
    for key in "parts", "chapters", "sections":
        for child in entry.get(key) or []:
            yield from _pages_in(child)


def _file_of(page: str, source: Path) -> str:
    _require_inside_book(page, CONTENTS)
    for name in f"book/{page}", f"book/{page}.md", f"book/{page}.ipynb":
        if name == CREDITS or (source / name).is_file():
            return name
    raise CourseError(f"{CONTENTS} lists {page}, but book/ has no {page}.md or {page}.ipynb.")


def _assets(pattern: str, source: Path) -> list[str]:
    _require_inside_book(pattern, SETTINGS)
    paths = [path for path in sorted((source / "book").glob(pattern)) if path.is_file()]
    if not paths:
        raise CourseError(f"`assets` in {SETTINGS} names {pattern}, but book/ has no such file.")
    return [path.relative_to(source).as_posix() for path in paths]


def _require_inside_book(name: str, listed_in: str) -> None:
    if ".." in Path(name).parts or Path(name).anchor:
        raise CourseError(f"{listed_in} names {name}, which is outside book/. Move it inside.")


def _labs(source: Path) -> list[str]:
    folder = Folder(source / "labs")
    names = sorted(folder.written)
    # An installed course has no masters, and holds only the labs that had been released.
    if (source / "solutions").is_dir():
        released = released_labs(source / "solutions")
        by_lab = {name.removesuffix(".ipynb").partition("_")[0]: name for name in names}
        for lab in released:
            if lab not in by_lab:
                raise CourseError(
                    f"solutions/{RELEASED} names {lab}, but labs/{WRITTEN} has no record of it. "
                    "Run: facelab labs"
                )
        names = sorted(by_lab[lab] for lab in set(released))
    for name in names:
        if not folder.is_as_written(name):
            raise CourseError(
                f"{folder.root / name} is not as `facelab labs` wrote it, and may hold answers. "
                "Move it out of that folder, and run: facelab labs"
            )
    return [f"labs/{name}" for name in names]
