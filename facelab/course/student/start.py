"""`facelab start`: give a student their own copy of the course, keep it up to date, and open it."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from filelock import FileLock

from facelab.course.errors import CourseError, require
from facelab.course.files import fingerprint, put
from facelab.course.material import material
from facelab.course.student.copy import student_files
from facelab.course.student.manifest import read_manifest

RECORD = ".facelab/copied.json"  # the version of each file that the student was given
WORKSPACES = ".facelab/workspaces"  # which tabs JupyterLab had open
LOCK = ".facelab/lock"
EARLIER = "earlier"  # where a notebook with outputs is kept when an update replaces it
CHAPTERS = "book/[0-9]*.ipynb"
HERE = Path(__file__).parent


def version(name: str, data: bytes) -> str:
    """A fingerprint that running and saving a notebook leaves alone, and editing it changes."""
    with suppress(ValueError, LookupError, TypeError):
        if name.endswith(".ipynb"):
            texts = ["".join(cell["source"]) for cell in json.loads(data)["cells"]]
            data = json.dumps([text for text in texts if text]).encode()
    return fingerprint(data)


@dataclass
class Outcome:
    """What became of each file, by its name in the student's folder."""

    added: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    new_versions: dict[str, str] = field(default_factory=dict)  # of files that have been edited
    earlier_copies: dict[str, str] = field(default_factory=dict)  # of notebooks that had outputs


def update_copy(folder: Path) -> Outcome:
    """Bring every file that the student has not edited up to date."""
    (folder / LOCK).parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):  # A student may start the course twice at once.
        outcome, changes = _plan_update(folder, student_files(read_manifest(material())))
        put([(folder / name, data) for name, data in changes.items()])
    return outcome


def _plan_update(folder: Path, files: dict[str, bytes]) -> tuple[Outcome, dict[str, bytes | None]]:
    given: dict[str, str] = {}
    with suppress(FileNotFoundError, ValueError):
        given = json.loads((folder / RECORD).read_bytes())
    latest = {name: version(name, data) for name, data in files.items()}

    outcome = Outcome()
    changes: dict[str, bytes | None] = {}
    for name in sorted({*files, *given}):
        path = folder / name
        if not os.path.lexists(path):
            if name in files:
                changes[name] = files[name]
                outcome.added.append(name)
            continue
        is_plain_file = path.is_file() and not path.is_symlink()
        theirs = version(name, path.read_bytes()) if is_plain_file else "not a file"
        if theirs == latest.get(name):
            continue

        is_unedited = theirs == given.get(name)
        if is_unedited:
            if _has_outputs(path):
                copy = _tagged(f"{EARLIER}/{name}", fingerprint(path.read_bytes())[:8])
                changes[copy] = path.read_bytes()
                outcome.earlier_copies[name] = copy
            changes[name] = files.get(name)
            if name in files:
                outcome.updated.append(name)
            else:
                outcome.removed.append(name)
        elif name in files and latest[name] != given.get(name):
            # Their work stays where it is, and the new version goes beside it, once.
            beside = _tagged(name, f"new_{latest[name][:4]}")
            if not os.path.lexists(folder / beside):
                changes[beside] = files[name]
            outcome.new_versions[name] = beside
    changes[RECORD] = json.dumps(latest, indent=0).encode()
    return outcome, changes


def _has_outputs(path: Path) -> bool:
    if path.suffix != ".ipynb":
        return False
    return any(cell.get("outputs") for cell in json.loads(path.read_bytes())["cells"])


def _tagged(name: str, tag: str) -> str:
    path = PurePosixPath(name)
    return str(path.with_stem(f"{path.stem}_{tag}"))


def _report(folder: Path, outcome: Outcome) -> None:
    print(f"Your copy of the course is in {folder} ({len(outcome.added)} files added).")
    new_versions = [f"{name}: see {new}" for name, new in outcome.new_versions.items()]
    lists = {
        "These had no edits of yours, and were updated:": outcome.updated,
        "These had no edits of yours, and have left the course:": outcome.removed,
        "Those that you had run are kept, with their outputs:": [*outcome.earlier_copies.values()],
        "These have your edits and were kept. Each has a new version, put beside it:": new_versions,
    }
    for heading, names in lists.items():
        if names:
            print(heading, *names, sep="\n  ")


def find_notebook(wanted: str, kind: str = "chapter") -> str:
    """The file of the chapter or lab with this number or name."""
    pattern = CHAPTERS if kind == "chapter" else "labs/lab*.ipynb"
    names = read_manifest(material()).for_students
    paths = sorted(path for path in map(PurePosixPath, names) if path.match(pattern))
    for path in paths:
        number, _, topic = path.stem.partition("_")
        if wanted.lower() in (path.name, path.stem, number, number.lstrip("lab0"), topic):
            return str(path)
    choices = ", ".join(path.stem for path in paths)
    raise CourseError(f"There is no {kind} {wanted!r}. The {kind}s are {choices}.")


def _first_chapter() -> str | None:
    pages = read_manifest(material()).pages
    return min((page for page in pages if PurePosixPath(page).match(CHAPTERS)), default=None)


def default_folder() -> Path:
    """The student's copy that we are in, if any. A clone has a table of contents, and is none."""
    for folder in Path.cwd(), *Path.cwd().parents:
        has_chapters = (folder / RECORD).is_file() or (folder / "book/01_faces.ipynb").is_file()
        if has_chapters and not (folder / "book/_toc.yml").exists():
            return folder
    return Path("facelab-course")


def start(folder: Path | None, notebook: str | None, copy_only: bool, browser: bool) -> None:
    """With no `notebook`, JupyterLab opens as it was left, or else at the first chapter."""
    if not copy_only:
        require("jupyterlab", "student")
    folder = (folder or default_folder()).expanduser().resolve()
    if (folder / "book/_toc.yml").exists():
        raise CourseError(f"{folder} holds the course's source. Choose a folder for your own copy.")
    _report(folder, update_copy(folder))
    if copy_only:
        return

    from jupyterlab.labapp import LabApp

    if not any((folder / WORKSPACES).glob("default*")):
        notebook = notebook or _first_chapter()
    settings = filter(None, [os.environ.get("JUPYTER_CONFIG_PATH"), str(HERE / "jupyter")])
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(settings)
    sys.stdout.flush()
    os.chdir(folder)
    LabApp.launch_instance(
        [
            f"--ServerApp.root_dir={folder}",
            f"--LabApp.workspaces_dir={folder / WORKSPACES}",
            f"--LabApp.default_url=/lab{f'/tree/{notebook}' if notebook else ''}",
            "--allow-root",  # in a container there may be no other user
            *([] if browser else ["--no-browser"]),
        ]
    )
