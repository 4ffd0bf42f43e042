"""Which of a student's attempts came last.

Only what the platform says decides this, and never the order in which exports were graded.
"""

from collections.abc import Sequence

from facelab.course.gradebook.attempts import Attempt
from facelab.course.gradebook.platforms.base import Stamp


def latest_of(attempts: Sequence[Attempt]) -> tuple[list[Attempt], bool]:
    """The attempts that were handed in last, and whether it is certain that they were."""
    dated, undated = [], []
    for attempt in attempts:
        if time := _last_handed_in(attempt, attempts):
            dated.append((time, attempt))
        else:
            undated.append(attempt)
    last = max((time for time, _ in dated), default=None)
    latest = [attempt for time, attempt in dated if time == last]

    rivals = latest + undated
    are_identical = len({attempt.content for attempt in rivals}) == 1
    return latest or undated, are_identical or _came_together(rivals)


def _last_handed_in(attempt: Attempt, attempts: Sequence[Attempt]) -> tuple[str, int] | None:
    """A value that sorts one sender's attempts by time, or None if no export has dated it."""
    stamps = credible_stamps(attempt, attempts)
    return max(((s.time, s.serial) for s in stamps if s.time or s.serial), default=None)


def credible_stamps(attempt: Attempt, attempts: Sequence[Attempt]) -> list[Stamp]:
    """The stamps whose time no other submission has too, or all of them if there are none such.

    Two submissions get the same time when an export is graded with the wrong roster.
    """
    others = [each for each in attempts if not _came_together([attempt, each])]
    contested = {stamp.time for each in others for stamp in each.stamps}
    own = [stamp for stamp in attempt.stamps if stamp.time and stamp.time not in contested]
    return own or attempt.stamps


def _came_together(attempts: Sequence[Attempt]) -> bool:
    return bool(set.intersection(*(set(attempt.sets) for attempt in attempts)))
