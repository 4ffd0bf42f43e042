"""Random terms on a mock Moodle, against bookkeeping that shares no code with facelab's."""

import math
import random
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache

import pytest
from mock_platforms import Moodle, read_rows, save_rows, zipped

from facelab.course.gradebook.batch import Grading, grade
from facelab.course.gradebook.export import export
from facelab.course.gradebook.roster import read_roster
from facelab.course.gradebook.server import save
from facelab.course.gradebook.store import opened

DUE = datetime(2027, 3, 1, 17)
IDS = ["11", "12", "13", "14"]
COMMENTS = ["Use α", "Use β", "Why?", "好", "差", "3/4", "=1+1", 'Two\nlines, "quoted"']


@dataclass(frozen=True)
class Submission:
    time: datetime
    is_right: bool
    essay: str | None  # None for a file that is not the lab


class Term:
    def __init__(self, seed, lab, handed_in, folder):
        self.random, self.lab, self.handed_in = random.Random(seed), lab, cache(handed_in)
        self.folder, self.out, self.now = folder, folder / "out", DUE - timedelta(hours=40)
        self.latest = {}  # on the platform
        self.platform_grades, self.graded_at, self.changed_by_hand = {}, {}, set()
        self.downloads = []
        self.graded = {id: set() for id in IDS}  # the submissions that facelab has been given
        self.marks, self.comments = {}, {}  # A mark comes with the essay that it was given for.
        self.old_table, self.disputed = None, {}
        self.n_exported = 0

    # The bookkeeping

    def counting(self, id):
        labs = [each for each in self.graded[id] if each.essay]
        return max(labs, key=lambda each: each.time, default=None)

    def right_grade(self, id):
        """Out of 90, or None if it cannot be known yet."""
        if id in self.disputed or id in self.changed_by_hand:
            return None
        if id not in self.latest:
            return 0
        work = self.counting(id)
        mark, marked_essay = self.marks.get(id, (None, None))
        if self.latest[id] not in self.graded[id] or work is None or marked_essay != work.essay:
            return None
        days = max(0, math.ceil((work.time - DUE) / timedelta(days=1)))
        return 10 * max(0, (6 if work.is_right else 4) + mark - 0.9 * days)

    # What happens on the platform

    def submit(self):
        essay = f"Written at {self.now}" if self.random.random() < 0.85 else None
        submission = Submission(self.now, self.random.random() < 0.5, essay)
        self.latest[self.random.choice(IDS)] = submission

    def change_a_grade_on_the_platform(self):
        id = self.random.choice(IDS)
        self.platform_grades[id], self.graded_at[id] = 88.88, self.now
        self.changed_by_hand.add(id)

    def worksheet(self):
        def written(time):
            return time.strftime("%A, %d %B %Y, %I:%M %p") if time else "-"

        rows = []
        for id in IDS:
            time, status = getattr(self.latest.get(id), "time", None), "No submission"
            if time:
                delay = time - DUE
                late = f"{delay.days} days {delay.seconds // 3600} hours late" if time > DUE else ""
                status = f"Submitted for grading - {late} - "
            row = {"Identifier": f"Participant {id}", "Full name": f"Name {id}", "Status": status}
            row |= {"Grade": str(self.platform_grades.get(id, "")), "Maximum Grade": "90"}
            row |= {"Last modified (submission)": written(time)}
            rows.append(row | {"Last modified (grade)": written(self.graded_at.get(id))})
        save_rows(self.folder / "worksheet.csv", rows)
        return read_roster(self.folder / "worksheet.csv")

    def download(self):
        files = {}
        for id, work in self.latest.items():
            answers = {} if work.is_right else {"negate": "def negate(x): return x"}
            name = Moodle().name(f"Name {id}", id, 0, "lab9.ipynb" if work.essay else "scan.pdf")
            files[name] = self.handed_in(work.essay, **answers) if work.essay else "%PDF"
        self.downloads.append((zipped(files), self.worksheet(), dict(self.latest)))

    # What the instructor does

    def grade_a_download(self, place=None):
        place = self.random.randrange(len(self.downloads)) if place is None else place
        data, worksheet, submissions = self.downloads[place]
        (self.folder / "submissions.zip").write_bytes(data)  # always under the same name
        grading = Grading(roster=worksheet, penalty=10, trusted=True)
        grade(self.lab, [self.folder / "submissions.zip"], self.out, grading)
        for id, submission in submissions.items():
            self.graded[id].add(submission)

    def regrade(self):
        grade(self.lab, [], self.out, Grading(trusted=True))

    def someone_to_mark(self):
        ids = [id for id in IDS if self.counting(id)]
        return self.random.choice(ids) if ids else None

    def mark_on_the_page(self, id=None):
        if (id := id or self.someone_to_mark()) is None:
            return
        with opened(self.lab, self.out) as store:
            (student,) = (each for each in store.students() if each.person.id == id)
        mark, seen = self.random.randrange(4), student.entry("essay").text
        answer = student.answer("essay")
        save(self.lab, self.out, student.key, "essay", "essay", str(mark), seen, answer)
        self.marks[id] = mark, self.counting(id).essay
        self.disputed.pop(id, None)

    def comment_in_the_table(self):
        id, comment = self.random.choice(IDS), self.random.choice(COMMENTS)
        self.save_table(read_rows(self.out / "grades.csv"), id, comment_to_student=comment)
        self.comments[id] = comment
        self.old_table = None  # Excel has one copy of a file open at a time.

    def open_the_table(self):
        essays = {id: getattr(self.counting(id), "essay", None) for id in IDS}
        self.old_table = read_rows(self.out / "grades.csv"), dict(self.marks), essays

    def mark_in_the_table_as_it_was_opened(self):
        if self.old_table is None:
            self.open_the_table()
        (rows, marks_then, essays), self.old_table = self.old_table, None
        id, mark = self.random.choice(IDS), self.random.choice([0.5, 1.5, 2.5])
        seen, current = (marks.get(id, [None])[0] for marks in (marks_then, self.marks))
        if essays[id] is None or mark == seen:
            return
        self.save_table(rows, id, essay=str(mark))
        if current in (seen, mark):
            self.marks[id] = mark, essays[id]
            self.disputed.pop(id, None)
        else:
            self.disputed[id] = mark

    def save_table(self, rows, id, **cells):
        rows = [row | cells if row["id"] == id else row for row in rows]
        save_rows(self.out / "grades.csv", rows, "utf-8-sig", self.random.choice(",;"))
        self.regrade()

    def export(self):
        export(self.lab, self.out, self.worksheet(), None, None)
        rows = read_rows(self.out / "gradebook.csv")
        exported = Moodle().import_grades(self.out / "gradebook.csv") if rows else {}
        known = {id: right for id in IDS if (right := self.right_grade(id)) is not None}
        assert exported == pytest.approx(known)
        self.n_exported += len([each for each in exported.values() if each])
        if self.random.random() < 0.8:  # Sometimes the file is not uploaded.
            self.platform_grades |= exported
            self.graded_at |= dict.fromkeys(exported, self.now)

    def assert_nothing_typed_is_lost(self):
        with opened(self.lab, self.out) as store:
            students = {student.person.id: student for student in store.students()}
        for id, student in students.items():
            assert student.entry("essay").value == self.marks.get(id, [None])[0]
            assert student.entry("comment_to_student").value == self.comments.get(id)
        for id, mark in self.disputed.items():
            assert str(mark) in students[id].entry("essay").rivals


@pytest.mark.parametrize("seed", range(12))
def test_every_exported_grade_is_right_and_nothing_typed_is_lost(
    seed, lab, handed_in, tmp_path, instant_marker
):
    term = Term(seed, lab, handed_in, tmp_path)
    for start in term.submit, term.download, term.grade_a_download:
        start()
    weights = {
        term.submit: 5,
        term.download: 4,
        term.grade_a_download: 5,
        term.regrade: 1,
        term.mark_on_the_page: 4,
        term.comment_in_the_table: 2,
        term.open_the_table: 2,
        term.mark_in_the_table_as_it_was_opened: 3,
        term.export: 3,
        term.change_a_grade_on_the_platform: 0.3,
    }
    for step in term.random.choices(list(weights), list(weights.values()), k=45):
        term.now += timedelta(minutes=term.random.randrange(7, 300, 2))
        step()
        term.assert_nothing_typed_is_lost()

    term.download()
    term.grade_a_download(place=-1)
    for id in filter(term.counting, IDS):
        term.mark_on_the_page(id)
    term.export()
    assert term.n_exported > 0
