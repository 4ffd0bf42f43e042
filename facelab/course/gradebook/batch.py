"""`facelab grade`: take in a class's files, and mark them several at a time."""

import json
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import psutil
from joblib import cpu_count

from facelab._messages import progress_bar
from facelab.course.errors import CourseError
from facelab.course.files import digest, put
from facelab.course.gradebook import migration, review
from facelab.course.gradebook.attempts import (
    Attempt,
    marker_fingerprint,
    marking_scheme,
    merge,
    receive,
)
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.identity import require_right_roster
from facelab.course.gradebook.intake import collect
from facelab.course.gradebook.people import Roster
from facelab.course.gradebook.store import STATE, Store, opened, result_bytes, result_from
from facelab.course.gradebook.table import TABLE
from facelab.course.marking import sandbox
from facelab.course.marking.marker import Marker
from facelab.course.marking.master import Lab
from facelab.course.marking.result import Refusal, Result
from facelab.course.marking.session import Launcher, Limits


@dataclass
class Grading:
    """The command's options. A rule that is None stays as it was."""

    roster: Roster | None = None
    due: str | None = None
    penalty: float | None = None
    accept: Sequence[str] = ()
    limits: Limits = field(default_factory=Limits)
    jobs: int | None = None
    trusted: bool = False


def grade(lab: Lab, paths: Sequence[Path], out: Path, grading: Grading) -> None:
    """Add `paths` to the class, and mark all that needs it."""
    out = out.resolve()
    if out in [path.resolve() for path in paths]:
        raise CourseError("--out must not be the folder of submissions itself.")
    launch: Launcher = sandbox.unconfined
    if not grading.trusted:
        sandbox.require_confinement([lab.path, out, *paths])
        launch = partial(sandbox.confined, grading.limits.megabytes)

    arrived, submission_of = _take_in(lab, paths, out, grading.roster)
    with opened(lab, out, to_grade=True) as store:
        attempts = merge(store.attempts, arrived)
        # Any objection should come before the wait.
        if not attempts:
            raise CourseError("There is nothing to mark. Name an export, a folder or a notebook.")
        require_right_roster(grading.roster or store.records.rules.roster, arrived or attempts)
        if not store.exists:
            migration.format_1_rows(out, submission_of)

    # Marking takes minutes, so it is done with the store closed, and entries can still be made.
    with closing(Marker(lab, launch, grading.limits)) as marker:
        reused = _mark_all(marker, attempts, out, grading.jobs)

    with opened(lab, out, to_grade=True) as store:
        store.attempts = merge(store.attempts, attempts)
        store.scheme = marking_scheme(lab)
        _apply_rules(store, grading)
        by_name = {attempt.name: attempt for attempt in arrived}
        passed_over = set(submission_of.values()) - by_name.keys()
        store.passed_over = sorted({*store.passed_over, *passed_over})

        old_files = []
        if not store.exists:
            owners = {name: by_name.get(submission) for name, submission in submission_of.items()}
            store.take_edits(migration.format_1_edits(lab, out, owners))
            old_files = [path.relative_to(out).as_posix() for path in migration.format_1_files(out)]
        for cause in grading.accept:
            settled = [student for student in store.students() if store.accept(student, cause)]
            print(f"Accepted: {cause}, in {len(settled)} rows")
        students = store.write(more=dict.fromkeys(old_files))
    _report(store, students, reused)


def _take_in(
    lab: Lab, paths: Sequence[Path], out: Path, roster: Roster | None
) -> tuple[list[Attempt], dict[str, str]]:
    """The new attempts, and each file's name with that of the submission that it is part of."""
    is_out_inside = any(out.is_relative_to(path.resolve()) for path in paths)
    with ExitStack() as archives:
        uploads = collect(paths, archives, skip=out if is_out_inside else None)
        if paths and not uploads:
            raise CourseError(f"There are no files in {', '.join(map(str, paths))}.")
        submission_of = {}
        for upload in uploads:
            for file in *upload.companions.values(), upload:
                submission_of[file.name] = upload.name
        with opened(lab, out, to_grade=True):  # This checks that the folder is this lab's.
            return receive(uploads, roster, lab, out), submission_of


def _apply_rules(store: Store, grading: Grading) -> None:
    rules = store.records.rules
    if grading.due is not None:
        rules.due = grading.due
    if grading.penalty is not None:
        rules.penalty = grading.penalty
    if grading.roster and not store.take_roster(grading.roster):
        print("Roster:   older than the class's own, so it was used only to date these files")


def _mark_all(marker: Marker, attempts: list[Attempt], out: Path, jobs: int | None) -> int:
    """Give each its result, and say how many were known already."""
    marked_by = marker_fingerprint(marking_scheme(marker.lab), marker.limits)
    labs = [attempt for attempt in attempts if attempt.is_the_lab]
    if jobs is None:
        room = psutil.virtual_memory().available / (marker.limits.megabytes * 1e6)
        jobs = max(1, min(cpu_count(), int(room)))
    with ThreadPoolExecutor(jobs) as pool:
        try:
            tasks = [pool.submit(_mark, marker, attempt, out, marked_by) for attempt in labs]
            with progress_bar(len(tasks), "Marking") as bar:
                for task in as_completed(tasks):
                    task.result()
                    bar.update()
        except KeyboardInterrupt:
            marker.halt.set()
            pool.shutdown(cancel_futures=True)
            print("Stopped. The marks so far are kept: run the same command to go on.")
            raise
    return sum(task.result() for task in tasks)


def _mark(marker: Marker, attempt: Attempt, out: Path, marked_by: str) -> bool:
    """Gives whether an earlier result could be used."""
    if attempt.marked_by == marked_by and attempt.result.is_final:
        return True
    attempt.marked_by = marked_by
    # Each result is saved as it comes, in case the command is interrupted.
    saved = out / STATE / "marks" / f"{digest([marked_by, attempt.key, attempt.content])}.json"
    with suppress(OSError, ValueError):
        attempt.result = result_from(json.loads(saved.read_bytes()))
        return True
    try:
        attempt.result = Result(marker.mark(attempt.notebook(marker.lab, out)))
    except Exception as error:  # One strange file must not cost the rest of the class.
        reason = f"The grader failed: {error!r:.300}"
        attempt.result = Result(refusal=Refusal.NOT_MARKED, reason=reason)
    if attempt.result.is_final:
        put([(saved, result_bytes(attempt.result))])
    return False


def _report(store: Store, students: list[Student], reused: int) -> None:
    statuses = Counter(student.result.status for student in students)
    print("Students:", ", ".join(f"{count} {status}" for status, count in statuses.most_common()))
    if reused:
        print(f"Reused:   the marks of {reused}, since neither they nor the lab have changed")
    if store.passed_over:
        print(f"Not rows: {len(store.passed_over)} other files, which the summary lists")
    for student in students:
        if student.identity_doubt:
            print(f"In doubt: {student.person.label}. {student.identity_doubt}")

    lists = [items for items in map(review.to_do, students) if items]
    if lists:
        print(f"To do:    {len(lists)} of {len(students)} rows. See `facelab mark`, or the table.")
    causes = Counter(cause for items in lists for cause in {each.cause for each in items} if cause)
    for cause, count in sorted(causes.items()):
        print(f"          {count} with {cause}. Read those, and then --accept {cause} settles all.")
    print(f"Grades:   {store.out / TABLE}\nSummary:  {store.out / 'summary.html'}")

    failed = [each.result for each in students if each.result.refusal == Refusal.NOT_MARKED]
    if failed:
        raise CourseError(
            f"{len(failed)} could not be marked, and have no grade. {failed[0].reason}"
        )
