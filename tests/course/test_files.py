import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from facelab.course.errors import CourseError
from facelab.course.files import Folder, put
from facelab.course.student.start import Outcome, update_copy


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("failure", [OSError, KeyboardInterrupt])
def test_a_failure_while_writing_changes_nothing(tmp_path, monkeypatch, failure):
    def fail_at_the_last(path, data):
        if write(path, data) == 4:
            raise failure

    put([(tmp_path / "a", b"old"), (tmp_path / "b", b"old")])
    write = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", fail_at_the_last)
    with pytest.raises(failure):
        put([(tmp_path / "a", b"new"), (tmp_path / "b", None), (tmp_path / "c", b"last")])
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_while_moving_lets_the_moves_finish(tmp_path, monkeypatch):
    def interrupt_the_first(path, target):
        if target.name == "a":
            time.sleep(0.1)
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(0.1)
        replace(path, target)

    replace, before = Path.replace, signal.signal(signal.SIGINT, signal.default_int_handler)
    monkeypatch.setattr(Path, "replace", interrupt_the_first)
    with pytest.raises(KeyboardInterrupt):
        put([(tmp_path / "a", b"new"), (tmp_path / "b", b"new")])
    signal.signal(signal.SIGINT, before)
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}


def test_a_file_that_is_held_open_stops_every_change(tmp_path, hold_open):
    put([(tmp_path / "a", b"old"), (tmp_path / "b", b"old")])
    with hold_open(tmp_path / "b"), pytest.raises(CourseError, match="b is open in another"):
        put([(tmp_path / "a", b"new"), (tmp_path / "b", b"new")])
    assert contents(tmp_path) == {"a": b"old", "b": b"old"}


def test_a_file_that_a_virus_scanner_holds_for_a_moment_is_waited_for(tmp_path, monkeypatch):
    def refuse_twice(path, target):
        if refusals:
            raise refusals.pop()
        return replace(path, target)

    replace, refusals = Path.replace, [PermissionError(), PermissionError()]
    monkeypatch.setattr(Path, "replace", refuse_twice)
    put([(tmp_path / "a", b"new")])
    assert contents(tmp_path) == {"a": b"new"}


def test_a_command_killed_at_any_point_still_knows_its_files(tmp_path):
    for done in range(5):
        root = tmp_path / str(done)
        put(Folder(root).changes({"a": b"1", "b": b"1"}))
        put(Folder(root).changes({"a": b"2", "b": None, "c": b"2"})[:done])
        assert all(map(Folder(root).is_free, "abc"))


def test_only_an_edit_makes_a_file_someone_elses(tmp_path):
    put(Folder(tmp_path).changes({"a": b"1\n"}))
    (tmp_path / "a").write_bytes(b"1\r\n")
    assert Folder(tmp_path).is_free("a")
    (tmp_path / "a").write_bytes(b"2\n")
    with pytest.raises(CourseError, match="has been edited"):
        Folder(tmp_path).changes({"a": None})


def test_a_link_is_someone_elses(tmp_path, symlink):
    put(Folder(tmp_path).changes({"a": b"1", "link": b"1"}))
    (tmp_path / "link").unlink()
    symlink(tmp_path / "link", "a")
    assert not Folder(tmp_path).is_free("link")


def test_several_starts_at_once_make_one_whole_copy(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(update_copy, [tmp_path] * 4))
    assert update_copy(tmp_path) == Outcome() and not [*tmp_path.rglob("*partial")]
