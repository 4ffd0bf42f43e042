"""Ways to start a worker: confined by bubblewrap, as a powerless user, or unconfined."""

import os
import shutil
import site
import subprocess
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from facelab.course.errors import CourseError
from facelab.course.material import PACKAGE
from facelab.course.processes import running

START = "from facelab.course.marking.worker import main; main()"
NOBODY = 65534
SCRATCH_BYTES = 100_000_000
SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "MPLBACKEND": "agg",
    "FACELAB_PROGRESS": "0",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    # A notebook's `%pip install` must end at once, and install nothing.
    "PIP_DRY_RUN": "1",
    "PIP_NO_INDEX": "1",
    "PIP_RETRIES": "0",
}
PIPES: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
SYSTEM = ("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib")
LINKER = ("/etc/alternatives", "/etc/ld.so.cache")
CHOICES = """\
Submissions are other people's code, and they cannot be confined on this computer:
  {reason}
Nothing was run. You can:
  - {mend}
  - upload the bundle that `facelab labs` makes to Gradescope;
  - use that bundle with Docker: otter grade -n LAB -a BUNDLE --no-network FOLDER;
  - or, only for notebooks that you trust with all your files, pass --trusted."""
INSTALL = "grade on Linux, or in WSL 2, with bubblewrap (apt install bubblewrap);"
APPARMOR = """\
let bubblewrap make user namespaces. On Ubuntu 24.04 and later, run:

echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' \\
  | sudo tee /etc/apparmor.d/bwrap
sudo systemctl reload apparmor
"""


@contextmanager
def unconfined() -> Iterator[subprocess.Popen]:
    """A worker in an empty folder, free to do whatever its user can."""
    with TemporaryDirectory(prefix="facelab-", ignore_cleanup_errors=True) as folder:
        # In a bundle, facelab is not installed.
        places = {"PYTHONPATH": str(PACKAGE.parent), "IPYTHONDIR": str(Path(folder, ".ipython"))}
        settings = os.environ | SETTINGS | places
        with running([sys.executable, "-c", START], cwd=folder, env=settings, **PIPES) as process:
            yield process


@contextmanager
def unprivileged(megabytes: int) -> Iterator[subprocess.Popen]:
    """A worker that root starts as `nobody`, for containers in which bubblewrap cannot run."""
    with TemporaryDirectory(prefix="facelab-", ignore_cleanup_errors=True) as folder:
        for part in PACKAGE, *PACKAGE.parent.glob("facelab-*.dist-info"):
            shutil.copytree(part, Path(folder, part.name))
        os.chown(folder, NOBODY, NOBODY)
        command = [sys.executable, "-c", START, str(megabytes)]
        nobody: dict[str, Any] = {"user": NOBODY, "group": NOBODY, "extra_groups": [], **PIPES}
        with running(command, cwd=folder, env=SETTINGS | {"HOME": folder}, **nobody) as process:
            yield process


def confined(megabytes: int) -> AbstractContextManager[subprocess.Popen]:
    """A worker that sees Python, its libraries and a small scratch folder, and nothing else."""
    # bwrap's own environment can be read from inside, so it gets none.
    return running([*_bubblewrap(), sys.executable, "-c", START, str(megabytes)], env={}, **PIPES)


def _libraries() -> list[str]:
    own = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [*own, *site.getsitepackages()]


def _visible() -> list[Path]:
    """Never a whole prefix or import path: either may be the clone, which holds the solutions."""
    places: list[str | Path] = [*SYSTEM, *LINKER, *_libraries(), PACKAGE]
    places += PACKAGE.parent.glob("facelab-*.dist-info")
    python = Path(sys.executable)
    prefixes = {Path(sys.prefix), Path(sys.base_prefix), python.resolve().parent.parent}
    if python.is_symlink():
        prefixes.add((python.parent / python.readlink()).parent.parent)
    for prefix in prefixes:
        places += [prefix / part for part in ("bin", "lib", "lib64", "pyvenv.cfg")]
    return sorted({Path(place) for place in places if Path(place).exists()})


@cache
def _options(bwrap: str) -> str:
    return subprocess.run([bwrap, "--help"], capture_output=True, text=True).stdout


def _bubblewrap() -> list[str]:
    bwrap = shutil.which("bwrap") or "bwrap"
    command = [bwrap, "--unshare-all", "--unshare-user", "--die-with-parent", "--new-session"]
    command += ["--cap-drop", "ALL", "--uid", str(NOBODY), "--gid", str(NOBODY)]
    command += ["--proc", "/proc", "--dev", "/dev"]
    for option in ["--disable-userns"], ["--size", str(SCRATCH_BYTES)]:  # 0.6 has neither
        if option[0] in _options(bwrap):
            command += option
    command += ["--tmpfs", "/scratch", "--chdir", "/scratch"]
    visible = _visible()
    for path in visible:
        if not any(parent in visible for parent in path.parents):
            command += ["--ro-bind", str(path), str(path)]
    imports = os.pathsep.join([str(PACKAGE.parent), *_libraries()])
    places = {"HOME": "/scratch", "TMPDIR": "/scratch", "PYTHONPATH": imports}
    for name, value in (SETTINGS | places).items():
        command += ["--setenv", name, value]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/"]


def why_not_confined() -> str:
    """What stops bubblewrap from running a worker here, or "" if nothing does."""
    if shutil.which("bwrap") is None:
        return "bubblewrap (bwrap) is not installed."
    trial = [*_bubblewrap(), sys.executable, "-c", "import facelab"]
    result = subprocess.run(trial, env={}, capture_output=True, text=True, errors="replace")
    return (result.stderr.strip() or "bwrap failed.").splitlines()[-1] if result.returncode else ""


def require_confinement(private: Iterable[Path]) -> None:
    if reason := why_not_confined():
        is_denied = "Permission denied" in reason or "not permitted" in reason
        raise CourseError(CHOICES.format(reason=reason, mend=APPARMOR if is_denied else INSTALL))
    for path in private:
        for place in _visible():
            if path.resolve().is_relative_to(place.resolve()):
                raise CourseError(f"Submissions can read {place}. Move {path} out of it.")
