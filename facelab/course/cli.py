"""The command line."""

import re
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime
from io import TextIOWrapper
from pathlib import Path
from typing import Any

from facelab import __version__
from facelab.course.errors import CourseError, require
from facelab.course.gradebook.to_do import Cause

# Each command imports what it needs, since a student has only the libraries for `start`.


def run_start(options: Namespace) -> None:
    require("filelock", "student")
    from facelab.course.student.start import find_notebook, start

    if options.chapter and options.lab:
        raise CourseError("Choose either --chapter or --lab.")
    notebook = None
    if options.chapter:
        notebook = find_notebook(options.chapter, "chapter")
    elif options.lab:
        notebook = find_notebook(options.lab, "lab")
    start(options.folder, notebook, options.copy_only, options.browser)


def run_book(options: Namespace) -> None:
    require("jupyter_book")
    require("jupyterlite_core")
    from facelab.course.site import book

    book.build(options.out, options.only, options.figures, options.url, options.pyodide)
    if options.serve:
        book.serve(options.out)


def run_labs(options: Namespace) -> None:
    require("otter")
    from facelab.course.authoring.labs import generate

    generate(options.labs, options.solutions, options.check)


def run_release(options: Namespace) -> None:
    require("otter")
    from facelab.course.authoring.release import release

    release(options.labs)


def lab_and_folder(options: Namespace) -> tuple[Any, Path]:
    require("otter")
    from facelab.course.marking.master import find_masters, read_lab

    lab = read_lab(*find_masters(options.solutions, [options.lab]))
    return lab, options.out or Path("grades", lab.name)


def run_grade(options: Namespace) -> None:
    lab, out = lab_and_folder(options)
    from facelab.course.gradebook.batch import Grading, grade
    from facelab.course.gradebook.roster import read_roster
    from facelab.course.marking.session import Limits

    grading = Grading(
        roster=read_roster(options.roster) if options.roster else None,
        due=options.due,
        penalty=options.penalty,
        accept=options.accept,
        limits=Limits(options.timeout, options.memory),
        jobs=options.jobs,
        trusted=options.trusted,
    )
    grade(lab, options.submissions, out, grading)


def run_mark(options: Namespace) -> None:
    lab, out = lab_and_folder(options)
    from facelab.course.gradebook.server import serve

    serve(lab, out, options.browser)


def run_export(options: Namespace) -> None:
    lab, out = lab_and_folder(options)
    from facelab.course.gradebook.export import export
    from facelab.course.gradebook.roster import read_roster

    roster = read_roster(options.roster) if options.roster else None
    export(lab, out, roster, options.column, options.out_of)


def run_term(options: Namespace) -> None:
    require("otter")
    from facelab.course.gradebook.term import add_up

    add_up(options.grades, options.solutions)


def deadline(text: str) -> str:
    """A minute lasts to its end, and so does a day."""
    for layout, end in ("%Y-%m-%d %H:%M", {}), ("%Y-%m-%d", {"hour": 23, "minute": 59}):
        with suppress(ValueError):
            return datetime.strptime(text, layout).replace(second=59, **end).isoformat()  # type: ignore[arg-type]
    raise ArgumentTypeError(f'{text!r} is not a time such as "2027-03-01 17:00"')


def web_address(text: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", text):
        raise ArgumentTypeError(f"{text!r} is not an address such as https://example.org/course")
    return text


def per_cent(text: str) -> float:
    if not 0 <= (number := float(text.removesuffix("%"))) <= 100:
        raise ArgumentTypeError(f"{text!r} is not from 0 to 100")
    return number


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def main(argv: Sequence[str] | None = None) -> int:
    parser = ArgumentParser(prog="facelab", description="The facelab course.")
    parser.add_argument("--version", action="version", version=f"facelab {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, run: Callable, summary: str) -> Callable:
        options = commands.add_parser(name, help=summary, description=summary)
        options.set_defaults(run=run)
        return options.add_argument

    summary = "copy the chapters and labs to a folder, or update your copy, and open JupyterLab"
    add = command("start", run_start, summary)
    add("folder", nargs="?", type=Path, help="default: the copy that you are in, or facelab-course")
    add("--chapter", help="open this chapter, such as 5 or nmf")
    add("--lab", help="open this lab, such as 4 or nmf")
    add("--copy-only", action="store_true", help="do not open JupyterLab")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")

    add = command("book", run_book, "run the chapters and build the site")
    add("--out", type=Path, default="site", help="default: %(default)s")
    add("--serve", action="store_true", help="then open it in a browser")
    add("--only", nargs="+", default=(), metavar="CHAPTER", help="run just these, such as 05_nmf")
    add("--figures", type=Path, metavar="DIR", help="also save the figures, movies and captions")
    add("--url", type=web_address, help="the site's address, from which Colab installs facelab")
    add("--pyodide", type=Path, metavar="DIR", help="put this copy of Pyodide in the site")

    summary = "make the students' notebooks and the Gradescope bundles from the masters"
    add = command("labs", run_labs, summary)
    add("labs", nargs="*", metavar="LAB", help="such as lab4; default: all")
    add("--check", action="store_true", help="only say if labs/ is out of date")
    add("--solutions", type=Path, metavar="DIR", help="the master notebooks; default: solutions")

    summary = "choose the labs that students have so far, and build the wheel to give them"
    add = command("release", run_release, summary)
    add("labs", nargs="*", metavar="LAB", help="such as lab1 lab2; default: as last time")

    def for_a_class(name: str, run: Callable, summary: str) -> Callable:
        add = command(name, run, summary)
        add("lab", help="such as lab4")
        add("--out", type=Path, metavar="DIR", help="the class's folder; default: grades/LAB")
        add("--solutions", type=Path, metavar="DIR", help="the masters; default: solutions")
        return add

    summary = "add submissions to a class, mark their code, and write grades.csv and feedback"
    add = for_a_class("grade", run_grade, summary)
    add("submissions", nargs="*", type=Path, help="zips, folders or notebooks; none to regrade")
    add("--roster", type=Path, metavar="CSV", help="the gradebook, or Moodle's grading worksheet")
    causes = [cause.value for cause in Cause]
    advice = f"settle this kind of to_do for every row that has it: {', '.join(causes)}"
    add("--accept", action="append", default=[], choices=causes, metavar="CAUSE", help=advice)
    add("--penalty", type=per_cent, metavar="P", help="per cent of the points for each day late")
    add("--due", type=deadline, metavar="TIME", help="for Blackboard's and Brightspace's times")
    add("--jobs", type=positive, metavar="N", help="how many to mark at once; default: one a core")
    add("--timeout", type=positive, metavar="S", default=10, help="seconds a call; default: 10")
    add("--memory", type=positive, metavar="MB", default=2000, help="default: %(default)s")
    add("--trusted", action="store_true", help="run the notebooks unconfined, with all your rights")

    add = for_a_class("mark", run_mark, "mark one question across the class, in a browser")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")

    add = for_a_class("export", run_export, "write the files that Canvas or Moodle imports")
    add("--roster", type=Path, metavar="CSV", help="a fresh download, for any export but the first")
    add("--column", help="part of the assignment's name in Canvas, if it is not like Lab 4")
    add("--out-of", type=positive, metavar="N", help="its maximum, if the roster does not say")

    add = command("term", run_term, "add up every lab's grades in term.csv")
    add("grades", nargs="?", type=Path, default="grades", help="default: %(default)s")
    add("--solutions", type=Path, metavar="DIR", help="the master notebooks; default: solutions")

    # In a pipe on Windows, a student's name may have letters that the encoding lacks.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = parser.parse_args(argv)
    try:
        arguments.run(arguments)
    except (CourseError, OSError) as error:
        print(f"facelab: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
