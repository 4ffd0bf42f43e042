"""A platform takes one class, and one entry in the list."""

import re

from mock_platforms import columns, read_rows, type_into

from facelab.course.gradebook.platforms import PLATFORMS
from facelab.course.gradebook.platforms.base import Origin, Platform, Sender, Stamp


class Toy(Platform):
    name = "Toy"
    id_column = "username"
    can_export = True

    def read_path(self, path):
        if found := re.match(r"toy-(\w+)-(\d+)/", path):
            stamp = Stamp(serial=int(found[2]))
            return Origin(Sender(self.name, found[1]), path[found.end() :], stamp)

    def gradebook(self, grades, column, maximum):
        return [["user", "points"], *([person.id, grade] for person, grade in grades)]


def test_a_toy_platform(monkeypatch, grade, run, handed_in, out, instant_marker):
    monkeypatch.setitem(PLATFORMS, "Toy", Toy())
    grade({"toy-ann-2/x.ipynb": handed_in(negate="")})
    grade({"toy-ann-1/x.ipynb": handed_in()}, roster="Name,Username\nAnn Lee,ann\nBo Oh,bo\n")
    type_into(out / "grades.csv", "ann", essay="2")
    assert run("export", "--out-of", "90") == 0
    assert columns(read_rows(out / "gradebook.csv"), "user", "points") == [
        ("ann", "60"),
        ("bo", "0"),
    ]
