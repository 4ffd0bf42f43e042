"""Grade a Canvas export of Lab 4, and check every row: python benchmarks/grading.py [N]"""

import csv
import json
import runpy
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import suppress
from itertools import chain, cycle, islice, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import psutil
from _timing import print_machine, print_table

from facelab import plots
from facelab.data import load_orl
from facelab.plots.display import to_webp

ROOT = Path(__file__).parents[1]
GRADERS = runpy.run_path(str(ROOT / "solutions" / "tests" / "planting.py"))
LAB, PLANTED = GRADERS["load"]("lab4"), GRADERS["planted"]("lab4")
EVERYTHING = {question.name for question in LAB.autograded}
PICTURE = b64encode(to_webp(plots.montage(load_orl().images[:40]), quality=88)).decode()


def answering(*cases):
    return GRADERS["plant"](LAB, cases)


def notebook(code):
    """These cells as a saved notebook, with as many figures as a finished lab has."""
    cells = [{"cell_type": "code", "source": source, "outputs": []} for source in code]
    cells[1]["outputs"] = [{"output_type": "display_data", "data": {"image/webp": PICTURE}}] * 4
    return json.dumps({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 0})


def update_that(body):
    return notebook(answering({"question": "update", "code": f"def update(V, W, B):\n    {body}"}))


def losing(case):
    return {case["question"], *case.get("also_costs", [])}


def kinds():
    """Each kind of submission, with its status, the questions that must lose marks, and if all."""
    solved = answering()
    right = answering(*({"question": q, "code": code} for q, code in PLANTED["right"].items()))
    own_runs = [*solved, "nmf(V, 40, 500, 0.001)", "B, W, history = nmf(V, 80, 2000, 0)"]
    blank = [cell.source for cell in LAB.blank.cells if cell.cell_type == "code"]
    other = [source.replace('"lab4"', '"lab1"').replace("def ", "def other_") for source in solved]
    hog = "return [np.ones(10**7) for _ in range(10**4)]"
    special = [
        ("right", notebook(solved), "ok", set(), True),
        ("endless loop", update_that("while True: pass"), "timeout", {"update"}, True),
        ("written differently", notebook(right), "ok", set(), True),
        ("own full-size runs", notebook(own_runs), "ok", set(), True),
        ("syntax error", update_that("return (B, W"), "ok", {"update"}, True),
        ("crash", update_that("import os; os.abort()"), "crashed", {"update"}, True),
        ("memory hog", update_that(hog), "out of memory", {"update"}, True),
        ("blank", notebook(blank), "ok", EVERYTHING, True),
        ("broken JSON", notebook(solved)[:9000], "unreadable", EVERYTHING, True),
        ("wrong lab", notebook(other), "wrong lab", EVERYTHING, True),
        ("cells copied", notebook(solved + solved), "ok", set(), True),
        ("cells reversed", notebook(solved[::-1]), "ok", set(), True),
    ]
    planted = [
        (case["name"], notebook(answering(case)), "ok", losing(case), kind == "delegate")
        for kind in ("mistake", "delegate")
        for case in PLANTED[kind]
    ]
    rest = [special[0], special[2]] * 5
    return list(filter(None, chain(*zip_longest(special + rest, planted))))


def run(command):
    """The seconds that a command takes, and the most memory that all its processes hold at once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit("facelab grade failed.")
    return time.perf_counter() - start, peak


def is_right(row, is_late, status, losing, loses_all):
    penalty = 0.1 * float(row["out_of"]) if is_late else 0
    points = {question.name: float(row[question.name]) for question in LAB.autograded}
    return (
        row["status"] == status
        and {q.name for q in LAB.autograded if points[q.name] < q.points} == losing
        and not (loses_all and any(points[name] for name in losing))
        and abs(float(row["total"]) - sum(points.values())) < 0.005
        and abs(float(row["grade"]) - max(0, sum(points.values()) - penalty)) < 0.005
    )


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print_machine("otter-grader")
    students = dict(enumerate(islice(cycle(kinds()), count), 1000))
    with TemporaryDirectory() as folder:
        export, roster, out = (Path(folder, name) for name in ("export.zip", "roster.csv", "out"))
        roster.write_text("Student,ID,Section\n" + "".join(f"Same Name,{i},A\n" for i in students))
        with ZipFile(export, "w", ZIP_DEFLATED) as archive:
            for id, (kind, text, *_) in students.items():
                stem = f"namesame_{'LATE_' * (id % 7 == 0)}{id}"
                archive.writestr(f"{stem}_{id}2_{kind.replace('/', ' ')} é.ipynb", text)
                if id % 5 == 0:
                    archive.writestr(f"{stem}_{id}1_report.pdf", "%PDF")
        command = [sys.executable, "-m", "facelab", "grade", "lab4", export, "--out", out]
        command += ["--roster", roster, "--penalty", "10", "--accept", "lateness"]
        command += ["--solutions", ROOT / "solutions"]
        table, wrong = [], []
        for label in "First", "Again, reusing marks":
            seconds, peak = run(command)
            with (out / "grades.csv").open(encoding="utf-8-sig", newline="") as file:
                rows = {int(row["id"]): row for row in csv.DictReader(file)}
            assert rows.keys() == students.keys()
            bad = [
                row for id, row in rows.items() if not is_right(row, id % 7 == 0, *students[id][2:])
            ]
            figures = f"{seconds:.1f}", f"{seconds / count:.2f}", f"{peak / 1e6:,.0f}"
            table.append((label, f"{count - len(bad)} of {count}", *figures))
            wrong += bad
    print_table(["Run", "Rows right", "Seconds", "Seconds each", "Peak MB, all processes"], table)
    sys.exit("\n".join(map(str, wrong)) or None)
