"""Set up facelab in .venv, then run it. This needs only Python 3.11 or later, with pip.

python run.py start    open the course (any other facelab command works too)
python run.py test     in a clone, run the tests (further arguments go to pytest)
"""

import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent
VENV = HERE / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
PROJECT = HERE / "pyproject.toml"
FOR_STUDENTS = ("start", "--help", "-h", "--version")
LONGEST_INSTALLED_PATH = 170  # characters after this folder's own. JupyterLab has the longest.


def install(extra):
    """Install this clone, or else the latest wheel beside this file, unless it is there already."""
    if PROJECT.exists():
        target, version = ["-e", f".[{extra}]"], PROJECT.read_bytes()
    elif wheel := max(HERE.glob("facelab-*.whl"), default=None):
        target, version = [f"./{wheel.name}[{extra}]"], wheel.name.encode()
    else:
        sys.exit(f"There is no facelab .whl file in {HERE}. Extract the whole zip, and try again.")
    receipt, wanted = VENV / f"facelab-{extra}.txt", os.fsencode(HERE) + version
    if receipt.exists() and receipt.read_bytes() == wanted:
        return
    require_room_for_long_paths()
    print(f"Installing facelab[{extra}] in {VENV}. This takes a minute or a few, once.", flush=True)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    # Otherwise pip would try to compile a newer release that has no wheel for this computer.
    pip = [PYTHON, "-m", "pip", "install", "--prefer-binary", "--disable-pip-version-check"]
    if subprocess.call([*pip, *target], cwd=HERE):
        sys.exit("The installation failed, for the reason above.")
    if PROJECT.exists():
        link_clone_by_relative_path()
    receipt.write_bytes(wanted)


def require_room_for_long_paths():
    """Windows refuses paths of 260 characters by default, and pip would find that out late."""
    VENV.mkdir(exist_ok=True)
    trial = VENV / ("x" * (LONGEST_INSTALLED_PATH - len("/.venv/")))
    try:
        trial.touch()
    except OSError:
        (VENV / "x").touch()  # If this fails too, the length was not the cause.
        (VENV / "x").unlink()
        sys.exit(
            f"The path of this folder is too long for facelab's libraries:\n  {HERE}\n"
            f"Move the folder to a shorter path, such as {Path.home() / 'facelab'}, "
            "and run the same command there."
        )
    trial.unlink()


def link_clone_by_relative_path():
    """pip writes the clone's path in UTF-8, and Python 3.11 reads it in the system's encoding."""
    for link in VENV.glob("**/site-packages/*facelab.pth"):
        link.write_text(os.path.relpath(HERE, link.parent), encoding="ascii")


def main(arguments):
    if sys.version_info < (3, 11):  # noqa: UP036 - this runs before anything has checked
        sys.exit(f"facelab needs Python 3.11 or later, and this is {sys.version.split()[0]}.")
    sys.stdout.reconfigure(errors="backslashreplace")  # The encoding may lack the path's letters.
    testing = arguments[:1] == ["test"]
    if not arguments or (testing and not PROJECT.exists()):
        sys.exit(__doc__)

    if testing:
        install("dev")
        # A notebook's cells must stay together, so whole files are shared out.
        sharing = ["-n", "auto", "--maxprocesses", "4", "--dist", "loadfile"]
        command, folder = ["pytest", *sharing, *arguments[1:]], HERE
    else:
        install("student" if arguments[0] in FOR_STUDENTS else "course")
        command, folder = ["facelab", *arguments], None
    # Ctrl+C is for the command: JupyterLab asks before it shuts down.
    signal.signal(signal.SIGINT, lambda *_: None)
    return subprocess.call([PYTHON, "-m", *command], cwd=folder)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
