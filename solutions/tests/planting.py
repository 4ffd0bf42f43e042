"""The labs, and the answers planted in the .toml file that is named after each.

    [[mistake]]   a plausible wrong answer, and part of the `hint` that it must get
    [[slip]]      a right algorithm that departs a little from the question, and its `hint`
    [[fair]]      an answer that a harsh check would fail, and that deserves full marks
    [[numerical]] a search or finite differences in place of a derivation, and the `share` it keeps
    [[delegate]]  an answer that hands the work to a library
    [right]       for each question, a correct answer that is written unlike the master's

A planted answer is either new `code` for its `question`, or the master's with `old` made `new`.
A mistake marked `hidden` gets past the student's own checks. One that cannot help costing other
questions lists them in `also_costs`.
"""

import linecache
import re
import tomllib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from symtable import symtable

from facelab.course.checks.grader import USES_ANSWERS
from facelab.course.marking.master import code_cells, find_masters, lab_name, read_lab
from facelab.course.marking.statements import statements

HERE = Path(__file__).parent
MASTERS = {lab_name(path): path for path in find_masters(HERE.parent)}
PROJECT = "lab7"  # It is marked wholly by hand.
CODED_LABS = [name for name in MASTERS if name != PROJECT]


@cache
def load(name):
    return read_lab(MASTERS[name])


@cache
def with_marks_for_all(name):
    """The lab with 4 points for each optional question, so that its pricing can be tested too."""
    lab = load(name)
    questions = [replace(question, points=question.points or 4) for question in lab.questions]
    return replace(lab, questions=questions)


@cache
def planted(name):
    path = HERE / f"{name}.toml"
    return tomllib.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def given_imports(lab):
    """The statements with which the lab's own cells import things."""
    given = [cell for cell in code_cells(lab.blank) if not cell.startswith(USES_ANSWERS)]
    return "".join(s for s in statements(given) if s.startswith(("import ", "from ")))


def answers_by_place(lab):
    """The master's answers, each under the index of the blank lab's cell that it goes in."""
    places = [index for index, cell in enumerate(lab.blank.cells) if cell.cell_type == "code"]
    solved = zip(places, code_cells(lab.solved), strict=True)
    return {index: code for index, code in solved if code != lab.blank.cells[index].source}


def plant(lab, cases):
    """The solved lab's code cells, with these answers in place of the master's."""
    cells, case, unused = [], None, list(cases)
    for cell in lab.solved.cells:
        if cell.source.startswith("<!-- question:"):
            case = next((c for c in cases if f" {c['question']} -->" in cell.source), None)
        if cell.cell_type != "code":
            continue
        source = cell.source
        if case and "otter_assign_solution_cell" in cell.metadata.get("tags", []):
            if "code" in case:
                source = case["code"]
            else:
                assert source.count(case["old"]) == 1, f"`old` must occur once in:\n{source}"
                source = source.replace(case["old"], case["new"])
            unused.remove(case)
        cells.append(source)
    assert not unused, "There is no such question."
    return cells


def within_reach(lab, cells):
    """The questions whose tests could run code in which these cells differ from the master's."""
    masters = set(statements(code_cells(lab.solved)))
    theirs = set(statements(cells))
    changed = {name for statement in masters ^ theirs for name in _names_bound(statement)}
    reached = set()
    while reached != changed:
        reached = set(changed)
        for statement in theirs:
            if reached.intersection(re.findall(r"\w+", statement)):
                changed |= _names_bound(statement)
    return {
        question.name
        for question in lab.autograded
        if any(reached.intersection(test.parameters) for test in question.tests)
    }


@cache
def _names_bound(statement):
    with suppress(SyntaxError):
        symbols = symtable(statement, "cell", "exec").get_symbols()
        return {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    return set()


def grader_after(cells, slow_cells=()):
    """The `grader` of a notebook that has been run in this process, but for its checks."""
    namespace = {"__name__": "__main__"}
    for source in statements(cells, slow_cells):
        # IPython keeps each cell's text like this, and some hints read the line that failed.
        name = f"cell {hash(source)}"
        linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
        if not source.startswith("grader.check"):
            with suppress(Exception):
                exec(compile(source, name, "exec"), namespace)
    return namespace["grader"]
