"""Each probe runs unconfined too, to show that it would notice a way out."""

import os
import shutil
import socket
from contextlib import closing
from functools import partial
from pathlib import Path

import psutil
import pytest

from facelab.course.errors import CourseError
from facelab.course.marking import sandbox
from facelab.course.marking.session import Limits, Session, Stopped

pytestmark = pytest.mark.usefixtures("bubblewrap")
CONFINED = partial(sandbox.confined, 500)


def works(code, launch=CONFINED):
    with closing(Session(launch, Limits(megabytes=500))) as session:
        try:
            return not session.run(code)[0]
        except Stopped:
            return False


def only_works_unconfined(code):
    return works(code, sandbox.unconfined) and not works(code)


@pytest.mark.slow
def test_the_course_and_a_scratch_folder_are_there():
    assert works(
        "import sklearn.decomposition, matplotlib.pyplot, facelab.data\n"
        "facelab.data.load_orl(); open('notes', 'w').write('x')"
    )


def test_the_instructors_files_are_not(master):
    solutions = Path(__file__).parents[3] / "solutions"
    assert only_works_unconfined(f"open({str(master)!r})")
    assert only_works_unconfined(f"import os; os.listdir({str(solutions)!r})")


def test_nothing_else_can_be_written():
    places = ["/", "/dev", "/dev/shm", str(sandbox.PACKAGE), str(Path(psutil.__file__).parent)]
    assert works(f"import os; assert not any(os.access(path, os.W_OK) for path in {places})")


def test_there_is_no_network():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        assert only_works_unconfined(f"import socket; socket.create_connection({address}, 2)")


def test_the_environment_and_the_grader_are_hidden(monkeypatch):
    monkeypatch.setenv("FACELAB_PLANTED", "1")
    assert only_works_unconfined("import os; os.environ['FACELAB_PLANTED']")
    assert only_works_unconfined(f"import os; os.kill({os.getpid()}, 0)")
    assert not works("assert b'FACELAB_PLANTED' in open('/proc/1/environ', 'rb').read()")


def test_disk_and_memory_are_limited():
    fill = "for name in {!r}: open(name, 'wb').write(bytes(40_000_000))"
    assert works(fill.format("ab"))
    assert works(fill.format("abc")) == ("--size" not in sandbox._bubblewrap())
    assert only_works_unconfined("import numpy; numpy.empty(3 * 10**9, 'uint8')")


def test_processes_are_limited_and_none_outlives_the_session():
    spawn = "import subprocess, time\nfor _ in range({}): subprocess.Popen(['sleep', '60'])\n"
    assert not works(spawn.format(40) + "time.sleep(5)")
    with closing(Session(CONFINED, Limits())) as session:
        session.run(spawn.format(2))
        sleepers = [p for p in psutil.Process().children(recursive=True) if p.name() == "sleep"]
    _, left = psutil.wait_procs(sleepers, timeout=2)
    assert len(sleepers) == 2 and all(process.status() == "zombie" for process in left)


def test_private_files_in_a_visible_place_are_refused():
    with pytest.raises(CourseError, match="Move"):
        sandbox.require_confinement([sandbox.PACKAGE / "submissions"])


@pytest.fixture
def pretend_bwrap(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "bwrap").write_text(f"#!/bin/sh\nreal={shutil.which('bwrap')}\n{script}")
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


def test_ubuntu_22_04s_bubblewrap_confines_and_limits_too(pretend_bwrap, master):
    pretend_bwrap(
        'case " $* " in *" --disable-userns "* | *" --size "*) echo Unknown option >&2; exit 1;;\n'
        '" --help ") $real --help | grep -v -e --disable-userns -e --size; exit;; esac\n'
        'exec $real "$@"'
    )
    assert sandbox.why_not_confined() == ""
    assert only_works_unconfined(f"open({str(master)!r})")
    fill = "for name in range({}): open(str(name), 'wb').write(bytes(40_000_000))"
    assert works(fill.format(3)) and not works(fill.format(20) + "\nimport time; time.sleep(1)")


def test_ubuntu_24_04s_refusal_comes_with_its_mend(pretend_bwrap):
    pretend_bwrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    with pytest.raises(CourseError, match=r"(?s)uid map.*userns,.*/etc/apparmor.d/bwrap"):
        sandbox.require_confinement([])
