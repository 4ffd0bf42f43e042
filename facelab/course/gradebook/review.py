"""What is not yet known about a student's grade. A grade is exported only when nothing is."""

from collections.abc import Iterator

from facelab.course.gradebook.entries import GRADE, LATE, OLD_TOTAL, as_text
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.order import latest_of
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
    if student.identity_doubt:
        yield student.identity_doubt
    yield from _marks(student)
    yield from _conflicts(student)
    if student.entry(GRADE).value is None:  # A typed grade takes all of these into account.
        if student.doubt_if_missing and not student.attempts:
            yield student.doubt_if_missing
        yield from _submission(student)
        yield from _order(student)
        yield from _lateness(student)
    yield from _platforms_grade(student)


def _marks(student: Student) -> Iterator[ToDo]:
    for question in student.questions:
        if text := task(student, question.name):
            yield ToDo(
                f"{question.name}: {text}.", question=question.name, is_routine=text == TO_MARK
            )
    if text := task(student, GRADE):
        yield ToDo(f"{GRADE}: {text}.")
    if absent := student.unmarked_absent:
        text = (
            f"The notebook lacks {', '.join(absent)}. If the student deleted that, type 0 under it."
        )
        yield ToDo(text, Cause.FEWER_QUESTIONS, "mark it out of the other questions")
    if student.entry(OLD_TOTAL).value is not None:
        yield ToDo(f"{OLD_TOTAL}: you had typed this total. Correct grade, and empty it.")


def _conflicts(student: Student) -> Iterator[ToDo]:
    columns = {column for key in student.keys for column in student.records.entries.get(key, {})}
    for column in sorted(columns):
        entry = student.entry(column)
        if entry.rivals:
            rivals = " and ".join(map(_quoted, entry.rivals))
            text = (
                f"{column} is {_quoted(entry.text)}, but {rivals} was typed in a table that was "
                "out of date, or in another row of this group. Type the right one in today's table."
            )
            yield ToDo(text, Cause.CONFLICT, f"keep {_quoted(entry.text)}")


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
    elif _has_damaged_resubmission(student):
        text = "A later notebook cannot be read. Ask the student for it."
        yield ToDo(text, Cause.NO_NOTEBOOK, "count the earlier one")
    elif report.state in (State.SUBMITTED, State.DRAFT) and _lacks_latest_submission(student):
        text = f"{says} No file of that submission is here. Grade a new export, with its roster."
        yield ToDo(text, Cause.NO_NOTEBOOK, as_it_is)


def _lacks_latest_submission(student: Student) -> bool:
    if not student.attempts:
        return True
    for attempt in student.attempts:
        times = [stamp.time for stamp in attempt.stamps if stamp.time]
        if not times or max(times) >= student.person.report.time:
            return False
    return True


def _has_damaged_resubmission(student: Student) -> bool:
    damaged = (Refusal.UNREADABLE, Refusal.TOO_LARGE)
    rivals = [each for each in student.attempts if each.result.refusal in damaged]
    if student.attempt is None or not rivals:
        return False
    latest, is_certain = latest_of([student.attempt, *rivals])
    return student.attempt not in latest or not is_certain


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
    if student.records.rules.penalty and not lateness.is_known:
        text = "The days late are not known for this notebook. Type them under late."
        if student.has_changed(LATE):
            text += f" The {student.entry(LATE).text} that you typed was for an earlier one."
        yield ToDo(text, Cause.LATENESS, f"count {lateness.days:g}")


def _platforms_grade(student: Student) -> Iterator[ToDo]:
    """A grade on the platform that facelab did not export was put there by someone."""
    records = student.records
    theirs = student.person.grades.get(records.platform_column or "")
    maximum = records.platform_maximum
    if theirs is None or not maximum:
        return
    text = f"The platform has {theirs} for this lab, which facelab did not put there."
    if (number := read_number(theirs)) is not None:
        in_points = round(number / maximum * student.out_of, 2)
        if number in records.exported.get(student.person.id, []) or in_points == student.grade:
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
        for question in student.records.lab.autograded
        if student.entry(question.name).value is not None
    ]
    if overridden:
        found.append(f"Marked by hand: {', '.join(overridden)}.")

    if others := not_counted(student):
        found.append(f"They also handed in, and this does not count: {', '.join(others)}.")
    return found


def not_counted(student: Student) -> list[str]:
    """Their other notebooks, each with what tells it from the one that counts."""
    descriptions = []
    for attempt in student.attempts:
        refusal = attempt.result.refusal
        if attempt is student.attempt or refusal in (Refusal.NOT_A_NOTEBOOK, Refusal.NO_FILES):
            continue
        details = [refusal or f"{attempt.result.total:g} for code"]
        if time := max(stamp.time for stamp in attempt.stamps):
            details.append(time[:16].replace("T", " "))
        descriptions.append(f"{attempt.place} ({', '.join(details)})")
    return sorted(descriptions)
