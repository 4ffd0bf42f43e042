"""Whose each attempt is. A file that could be somebody else's stays apart until an ID is typed."""

from collections import defaultdict

from facelab.course.errors import CourseError
from facelab.course.files import digest
from facelab.course.gradebook.attempts import Attempt
from facelab.course.gradebook.entries import ID, IGNORE, Entry
from facelab.course.gradebook.grades import Records, Student
from facelab.course.gradebook.names import has_id_of, has_name_of, has_whole_name_of
from facelab.course.gradebook.people import Person, Roster, same_id
from facelab.course.gradebook.platforms import platform_named
from facelab.course.gradebook.to_do import ToDo


def gather(records: Records, attempts: list[Attempt]) -> list[Student]:
    """A student for each person on the roster, and for each sender who is not known to be one."""
    roster = records.rules.roster
    attempts = [attempt for attempt in attempts if not is_ignored(records, attempt)]
    candidates = {attempt.key: _candidates(records, attempt) for attempt in attempts}
    accounts = _accounts(attempts, candidates)

    known = {person.id: Student(records, person) for person in roster.people}
    unknown: dict[str, Student] = {}
    for attempt in attempts:
        people = candidates[attempt.key]
        if _is_certain(records, attempt, people, accounts):
            for person in people:
                known.setdefault(person.id, Student(records, person)).attempts.append(attempt)
            continue
        if attempt.key not in unknown:
            unknown[attempt.key] = Student(records, Person(_label(attempt)))
            if roster.people:
                unknown[attempt.key].identity_doubt = _whose_is_this(people)
        unknown[attempt.key].attempts.append(attempt)

    for key, student in unknown.items():
        for possible in _possible_senders(student.attempts[0], candidates[key], known, roster):
            doubt = ToDo(f"They may have sent {student.attempts[0].name}.")
            possible.identity_doubt = possible.identity_doubt or doubt
    platform = platform_named(roster.platform)
    senders = [each.sender for each in attempts if each.sender.platform == platform.name]
    question = platform.question_for_the_missing(senders, roster)
    for student in known.values():
        student.doubt_if_missing = question

    students = [*known.values(), *unknown.values()]
    return sorted(students, key=lambda each: (each.person.name.lower(), each.key))


def _accounts(attempts: list[Attempt], candidates: dict[str, list[Person]]) -> dict[str, set[str]]:
    """For each person's ID, the keys of the platform's accounts that point to them alone."""
    accounts = defaultdict(set)
    for attempt in attempts:
        people = candidates[attempt.key]
        if attempt.sender.platform and len(people) == 1:
            accounts[people[0].id].add(attempt.key)
    return accounts


def is_ignored(records: Records, attempt: Attempt) -> bool:
    """Ignoring a sender's files does not cover those that they send later."""
    entry = records.entries.get(attempt.key, {}).get(ID, Entry())
    return entry.value == IGNORE and digest(attempt.content) in entry.answer.split()


def _typed_id(records: Records, attempt: Attempt) -> str:
    typed = records.entries.get(attempt.key, {}).get(ID, Entry()).text
    return "" if typed == IGNORE else typed


def _candidates(records: Records, attempt: Attempt) -> list[Person]:
    """Everybody whom the evidence points to."""
    roster, sender, typed = records.rules.roster, attempt.sender, _typed_id(records, attempt)
    if not roster.people:
        id = typed if typed and not same_id(sender.id, typed) else sender.id
        return [Person(_label(attempt), id)] if id else []
    if typed:
        people = roster.with_id(typed)
        groups = {person.group for person in people if person.group and sender.platform}
        return [person for person in roster.people if person.group in groups] or people
    if sender.platform:
        return platform_named(sender.platform).owners(sender, roster)

    named = [person for person in roster.people if has_name_of(attempt.name, person)]
    numbered = [person for person in roster.people if has_id_of(attempt.name, person)]
    both = [person for person in numbered if person in named]
    return both or named + numbered


def _is_certain(
    records: Records, attempt: Attempt, people: list[Person], accounts: dict[str, set[str]]
) -> bool:
    groups = {person.group for person in people}
    if attempt.sender.platform and len(groups) == 1 and "" not in groups:
        return True
    if len(people) != 1:
        return False
    if _typed_id(records, attempt):
        return True
    if attempt.sender.platform:
        # Two accounts are two people, even if the roster has only one of that name.
        return len(accounts[people[0].id]) == 1
    return has_id_of(attempt.name, people[0]) or has_whole_name_of(attempt.name, people[0])


def _whose_is_this(people: list[Person]) -> ToDo:
    guess = "It matches nobody on the roster"
    if people:
        guess = f"It could be {' or '.join(person.label for person in people)}"
    return ToDo(f"Whose is this? {guess}. Type an id, or {IGNORE}.")


def _possible_senders(
    attempt: Attempt, people: list[Person], known: dict[str, Student], roster: Roster
) -> list[Student]:
    if people:
        return [known[person.id] for person in people if person.id in known]
    if is_matched_by_id(attempt, roster):
        return []  # The sender has left the class.
    return [student for student in known.values() if not student.attempts]


def is_matched_by_id(attempt: Attempt, roster: Roster) -> bool:
    is_for_groups = any(person.group for person in roster.people)
    return platform_named(attempt.sender.platform).knows_senders(roster) and not is_for_groups


def _label(attempt: Attempt) -> str:
    return attempt.sender.name or attempt.sender.id or attempt.name.removesuffix(".ipynb")


def checked_id(typed: str, attempt: Attempt | None, roster: Roster, where: str) -> str:
    """The ID that has been typed for a file, if it can be that file's."""
    where = f"{where}, the id {typed}"
    if attempt is None:
        raise CourseError(f"{where} is in a row with no file. Type it in the file's row.")
    if typed.lower() == IGNORE:
        return IGNORE
    sender = attempt.sender
    is_stated = is_matched_by_id(attempt, roster) or (sender.id and not roster.people)
    if is_stated and sender.name:  # Without a name, the ID itself may have been misread.
        raise CourseError(f"{where} is not that of the account that sent {attempt.name}.")
    if roster.people and len(roster.with_id(typed)) != 1:
        raise CourseError(f"{where} is not that of one person on the roster.")
    return typed


def require_right_roster(roster: Roster, attempts: list[Attempt]) -> None:
    """Refuse a platform's roster that has none of that platform's senders."""
    platform = platform_named(roster.platform)
    senders = {each.sender for each in attempts if each.sender.platform == platform.name}
    if platform.name and senders and not any(platform.owners(each, roster) for each in senders):
        raise CourseError(
            f"Nobody who sent a file is on this roster, so nothing was changed. Is it "
            f"{platform.name}'s file for another assignment, or for another class?"
        )
