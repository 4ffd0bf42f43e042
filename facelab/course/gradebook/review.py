"""What is not yet known about a student's grade. A grade is exported only when nothing is."""

from collections.abc import Iterator

from facelab.course.gradebook.entries import GRADE, OLD_TOTAL, as_text
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.order import last_handed_in, latest_of
from facelab.course.gradebook.people import State
from facelab.course.gradebook.spreadsheet import read_number
from facelab.course.gradebook.to_do import Cause, ToDo
from facelab.course.marking.result import Refusal

TO_MARK, NEEDS_A_LOOK, CHANGED = "to mark", "needs a look", "changed since it was marked"


def to_do(student: Student) -> list[ToDo]:
    return [each for each in _review(student) if not _is_accepted(each, student)]


def to_do_text(student: Student) -> str:
    return " ".join(map(str, to_do(student)))


def acceptable(student: Student) -> dict[str, ToDo]:
    """All that can be accepted, by its token, whether or not it has been."""
    return {_token(each, student): each for each in _review(student) if each.cause}


def has_accepted_all(student: Student) -> bool:
    tokens = acceptable(student)
    return bool(tokens) and all(map(student.has_accepted, tokens))


def _token(item: ToDo, student: Student) -> str:
    assert item.cause
    if item.cause == Cause.FEWER_QUESTIONS:  # `Student.questions` looks for this one.
        return student.token(item.cause)
    return student.token(item.cause, item.text)


def _is_accepted(item: ToDo, student: Student) -> bool:
    return item.cause is not None and student.has_accepted(_token(item, student))


def task(student: Student, column: str) -> str:
    """What is left to do about the mark for one question, or about a typed grade."""
    entry = student.entry(column)
    question = next((each for each in student.questions if each.name == column), None)
    if student.has_changed(column):
        if question and not question.manual:
            return f"{CHANGED}, and the grader now gives {as_text(student.automatic(question))}"
        return CHANGED
    maximum = question.points if question else student.out_of
    if (entry.number or 0) > maximum:
        return f"more than the {maximum:g} that it is worth"

    is_settled = entry.value is not None or student.entry(GRADE).value is not None
    if question is None or is_settled:
        return ""
    mark = student.result.marks.get(column)
    if mark and mark.review_reason:
        return NEEDS_A_LOOK
    return TO_MARK if student.points(question) is None else ""


def _review(student: Student) -> Iterator[ToDo]:
    has_typed_grade = student.entry(GRADE).value is not None
    doubt = student.identity_doubt
    if doubt and not (doubt.cause and has_typed_grade):
        yield doubt
    yield from _marks(student)
    yield from _conflicts(student)
    if not has_typed_grade:  # A typed grade takes all of these into account.
        yield from _submission(student)
        yield from _order(student)
        yield from _lateness(student)
    yield from _platforms_grade(student)


def _marks(student: Student) -> Iterator[ToDo]:
    for column in *(question.name for question in student.questions), GRADE:
        if text := task(student, column):
            yield ToDo(f"{column}: {text}.")
    if absent := student.unmarked_absent:
        text = (
            f"The notebook lacks {', '.join(absent)}. If the student deleted that, type 0 under it."
        )
        yield ToDo(text, Cause.FEWER_QUESTIONS, "mark it out of the other questions")
    if student.entry(OLD_TOTAL).value is not None:
        yield ToDo(f"{OLD_TOTAL}: you had typed this total. Correct grade, and empty it.")


def _conflicts(student: Student) -> Iterator[ToDo]:
    columns = {column for key in student.keys for column in student.course.entries.get(key, {})}
    for column in sorted(columns):
        entry = student.entry(column)
        if entry.rivals:
            rivals = " and ".join(map(_quoted, entry.rivals))
            text = (
                f"{column} is {_quoted(entry.text)}, but a table that was out of date had {rivals} "
                "typed in. Type the right one in the table as it is now."
            )
            yield ToDo(text, Cause.CONFLICT, "keep the first")


def _quoted(text: str) -> str:
    return f'"{text}"' if text else "blank"


def _submission(student: Student) -> Iterator[ToDo]:
    report, result = student.person.report, student.result
    says = f'The roster says "{report.wording}".'
    as_it_is = "give the grade as it is"
    if report.state == State.NOT_UNDERSTOOD:
        text = f"{says} facelab does not know what that means. It reads only English."
        yield ToDo(text, Cause.UNKNOWN_STATUS, as_it_is)
    elif report.state == State.STILL_OPEN:
        yield ToDo(f"{says} More work may come.", Cause.STILL_OPEN, as_it_is)
    elif report.state == State.DRAFT:
        yield ToDo(says, Cause.DRAFT, "count the draft")

    if result.refusal not in (None, Refusal.MISSING, Refusal.NOT_MARKED):
        text = f"What was handed in cannot be marked ({result.refusal})."
        yield ToDo(text, Cause.NO_NOTEBOOK, as_it_is)
    elif report.state in (State.SUBMITTED, State.DRAFT) and _lacks_latest_submission(student):
        text = f"{says} No file of that submission is here. Grade a new export, with its roster."
        yield ToDo(text, Cause.NO_NOTEBOOK, as_it_is)


def _lacks_latest_submission(student: Student) -> bool:
    if not student.attempts:
        return True
    times = [last_handed_in(attempt, student.attempts) for attempt in student.attempts]
    return all(time is not None and time[0] < student.person.report.time for time in times)


def _order(student: Student) -> Iterator[ToDo]:
    if student.attempt is None or not student.attempt.is_the_lab:
        return
    _, is_certain = latest_of(student.candidates)
    if not is_certain:
        text = f"Nothing says which of {len(student.candidates)} notebooks was handed in last."
        if student.attempt.sender.platform:
            text += " Grade each export again, with the roster that was downloaded with it."
        yield ToDo(text, Cause.ORDER, "count the one in this row")


def _lateness(student: Student) -> Iterator[ToDo]:
    lateness = student.lateness
    if student.course.rules.penalty and not lateness.is_known:
        text = "The days late are not known for this notebook. Type them under late."
        yield ToDo(text, Cause.LATENESS, f"count {lateness.days:g}")


def _platforms_grade(student: Student) -> Iterator[ToDo]:
    """A grade on the platform that facelab did not export was put there by someone."""
    course = student.course
    theirs = student.person.grades.get(course.platform_column or "")
    maximum = course.platform_maximum
    if theirs is None or not maximum:
        return
    text = f"The platform has {theirs} for this lab, which facelab did not put there."
    if (number := read_number(theirs)) is not None:
        in_points = round(number / maximum * student.out_of, 2)
        if number in course.exported.get(student.person.id, []) or in_points == student.grade:
            return
        text += f" To keep it, type {in_points:g} under grade."
    yield ToDo(text, Cause.CHANGED_ON_PLATFORM, "replace it")


def notes(student: Student) -> list[str]:
    """What is worth knowing about a grade, but does not hold it back."""
    found = [student.result.note] if student.result.note else []
    if student.person.group and student.attempt:
        found.append(f"This is the work of {student.person.group}.")
    overridden = [
        f"{question.name} (the grader gives {as_text(student.automatic(question)) or 'no mark'})"
        for question in student.course.lab.autograded
        if student.entry(question.name).value is not None
    ]
    if overridden:
        found.append(f"Marked by hand: {', '.join(overridden)}.")

    may_be_labs = (None, Refusal.UNREADABLE, Refusal.WRONG_LAB, Refusal.TOO_LARGE)
    others = [
        f"{attempt.place} ({attempt.result.refusal or as_text(attempt.result.total) + ' for code'})"
        for attempt in student.attempts
        if attempt is not student.attempt and attempt.result.refusal in may_be_labs
    ]
    if others:
        found.append(f"They also handed in, and this does not count: {', '.join(sorted(others))}.")
    return found
