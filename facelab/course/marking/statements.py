"""A notebook's cells as statements, so that an error in one does not take the next with it."""

import ast
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import lru_cache

from IPython.core.inputtransformer2 import TransformerManager

UNPARSEABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
DEFINITION = re.compile(r"(def|class|import|from) |@")
DISTINCTIVE = 40  # a line this long is not in two cells by chance


def statements(cells: Sequence[str], slow_cells: Sequence[str] = ()) -> Iterator[str]:
    """Every statement, in order, but for those of the lab's slow demonstrations.

    A demonstration is known by its text, since editors drop tags and students edit cells: it still
    has one of its long lines. Whatever the student has added to such a cell does run.
    """
    lines = {line for cell in slow_cells for line in cell.split("\n") if len(line) >= DISTINCTIVE}
    slow = [statement for cell in slow_cells for statement in _split(cell)]
    for cell in cells:
        is_slow = not lines.isdisjoint(cell.split("\n"))
        for statement in _split(re.sub(r"\A%%.*", "", cell) if is_slow else cell):
            could_be_slow = is_slow and "(" in statement and not DEFINITION.match(statement)
            if not (could_be_slow and get_close_matches(statement, slow, 1, 0.8)):
                yield statement


def defines(source: str, name: str) -> bool:
    """Whether this code seems to bind a name, even if it cannot be parsed."""
    ways = rf"(def|class|import) ([\w., ]*[ ,])?{name}\b|^[\w, ]*\b{name}\b[\w, ]*=(?!=)"
    return name in source and bool(re.search(ways, source, re.M))


@lru_cache(512)  # Most cells are the same in every student's notebook.
def _split(cell: str) -> Sequence[str]:
    """A cell that cannot be parsed stays whole, and fails as it does in Jupyter."""
    with suppress(*UNPARSEABLE):
        source = TransformerManager().transform_cell(cell)
        lines, pieces, start = source.split("\n"), [], 0
        for node in ast.parse(source).body:
            # Statements that share a line stay together.
            if node.lineno > start:
                start = [*getattr(node, "decorator_list", []), node][0].lineno - 1
                pieces.append("")
            pieces[-1] += "".join(f"{line}\n" for line in lines[start : node.end_lineno])
            start = node.end_lineno or start
        return pieces
    return [cell]
