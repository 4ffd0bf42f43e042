from contextlib import ExitStack, closing
from functools import cache

import pytest
from forking import forked
from planting import given_imports, with_marks_for_all

from facelab.course.marking.marker import Marker


@pytest.fixture(scope="module")
def markers():
    """Gives a lab's marker, whose workers start with that lab's imports already made."""
    with ExitStack() as stack:

        @cache
        def marker(name):
            lab = with_marks_for_all(name)
            launch = stack.enter_context(forked(given_imports(lab)))
            return stack.enter_context(closing(Marker(lab, launch)))

        yield marker
