"""Mock classes, and the rules by which Canvas and Moodle import, as their source code has them.

Canvas: lib/gradebook_importer.rb, and infer_comment_context_from_filename in its Assignment model.
Moodle: importgradeslib.php and importziplib.php, under mod/assign/feedback.
"""

import csv
import re
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from io import BytesIO


def zipped(files):
    with zipfile.ZipFile(buffer := BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [*csv.DictReader(file)]


def columns(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def save_rows(path, rows, encoding="cp1252", separator=";"):
    """As Excel saves a table in Germany."""

    def as_excel_has_it(cell):
        if re.fullmatch(r"\d+(\.\d+)?", cell):
            return f"{float(cell):.15g}".replace(".", ",")
        return cell

    with path.open("w", encoding=encoding, errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=separator)
        writer.writerow(header := [*dict.fromkeys(name for row in rows for name in row)])
        writer.writerows([as_excel_has_it(row.get(name, "")) for name in header] for row in rows)


def type_into(path, whose, **cells):
    rows = read_rows(path)
    (row,) = (row for row in rows if row.get("id") == whose or whose in row["file"])
    row |= cells
    save_rows(path, rows[::-1], "utf-8-sig", ",")


class Canvas:
    ASSIGNMENT = "Lab 9 (7001)"

    def name(self, person, id, upload, file, late=False):
        squashed = re.sub("[^a-z]", "", "".join(person.lower().split()[::-1]))
        return f"{squashed}_{'LATE_' * late}{id}_{upload}_{file}"

    def text_entry(self, person, id):
        return self.name(person, id, 0, "").replace("_0_", "_text.html")

    def roster(self, people, resubmitted=()):
        blank = {"ID": "", "SIS Login ID": "", "Section": "", "Lab 19 (7019)": ""}
        rows = [{"Student": ""} | blank | {self.ASSIGNMENT: "Manual Posting"}]
        rows.append({"Student": "    Points Possible", "Lab 19 (7019)": "5", self.ASSIGNMENT: "90"})
        for person, id, _ in people:
            name = ", ".join(person.split()[::-1])
            rows.append({"Student": name, "ID": id, "SIS Login ID": f"u{id}", "Section": "A"})
        return [*rows, {"Student": "Student, Test", "ID": "999", "Section": "A"}]

    def import_grades(self, path):
        header, possible, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        assert len(header) > 3 and "Student" in header[0] and "ID" in header[1]
        assert "Section" in header[2] and header[3:] == [self.ASSIGNMENT]
        assert possible == ["Points Possible", "", "", "90"]  # Canvas would adopt any other.
        return {row[1]: float(row[3]) for row in rows}

    def recipient(self, name, sent):
        user, attachment = [part for part in name.split("_") if part.isdigit()][:2]
        assert any(f"_{user}_{attachment}_" in each for each in sent)
        return user


class Moodle:
    def name(self, person, id, upload, file, late=False):
        return f"{person}_{id}_assignsubmission_file_/{file}"

    def text_entry(self, person, id):
        return f"{person}_{id}_assignsubmission_onlinetext_/onlinetext.html"

    def roster(self, people, resubmitted=()):
        return [
            {
                "Identifier": f"Participant {id}",
                "Full name": person,
                "Email address": f"u{id}@x.edu",
            }
            | {"Status": status, "Grade": "", "Maximum Grade": "90.00"}
            | {"Last modified (submission)": f"{8 if id in resubmitted else 1} March 2027, 5:00 PM"}
            for person, id, status in people
        ]

    def import_grades(self, path):
        rows = [*csv.DictReader(path.read_text(encoding="utf-8").splitlines())]
        assert {"Identifier", "Grade", "Last modified (grade)"} <= rows[0].keys()
        return {row["Identifier"][len("Participant ") :]: float(row["Grade"]) for row in rows}

    def recipient(self, name, sent):
        _, participant, *plugin, file = name.split("_", 4)
        assert plugin == ["assignsubmission", "file"] and file and name[0] not in ".~"
        return participant


@contextmanager
def marking_server(master, out):
    command = [sys.executable, "-m", "facelab", "mark", "lab9", "--no-browser", "--out", out]
    command += ["--solutions", master.parent]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().split()[-1]
        finally:
            server.kill()  # Nothing may wait for a tidy end to be saved.
