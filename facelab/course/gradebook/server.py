"""`facelab mark`: one question across the class, served to this computer alone."""

import json
import secrets
import webbrowser
from base64 import b64decode
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from facelab.course.errors import CourseError
from facelab.course.files import fingerprint
from facelab.course.gradebook import review
from facelab.course.gradebook.entries import ACCEPT, GRADE, as_text, read_value
from facelab.course.gradebook.grades import Student
from facelab.course.gradebook.pages import render
from facelab.course.gradebook.store import Store, opened
from facelab.course.marking.master import Lab


def serve(lab: Lab, out: Path, browser: bool) -> None:
    with opened(lab, out) as store:
        store.write()
    secret = secrets.token_urlsafe(16)
    handler = partial(MarkingHandler, lab, out, secret)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, suppress(KeyboardInterrupt):
        address = f"http://127.0.0.1:{server.server_port}/{secret}/"
        print(f"Mark at {address}\nEntries are saved as you go. Press Ctrl+C to end.", flush=True)
        if browser:
            webbrowser.open(address)
        server.serve_forever()


class MarkingHandler(BaseHTTPRequestHandler):
    """Answers only at a secret address, since other people may use this computer."""

    def __init__(self, lab: Lab, out: Path, secret: str, *arguments: Any) -> None:
        self.lab, self.out, self.secret = lab, out, secret
        super().__init__(*arguments)

    def respond(self) -> None:
        address = urlsplit(self.path)
        if not secrets.compare_digest(address.path.encode(), f"/{self.secret}/".encode()):
            return self.send_error(404)
        query = dict(parse_qsl(address.query))
        try:
            if self.command == "POST":
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                reply = save(self.lab, self.out, **request)
                self.send(200, "application/json", json.dumps(reply).encode())
            elif "picture" in query:
                self.send(200, *picture(self.lab, self.out, query["content"], query["picture"]))
            else:
                html = page(self.lab, self.out, query.get("question"))
                self.send(200, "text/html; charset=utf-8", html)
        except (CourseError, OSError) as error:
            self.send(400, "text/plain; charset=utf-8", str(error).encode(errors="replace"))

    do_GET = do_POST = respond

    def send(self, status: int, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Cache-Control", "no-store")
        self.send_header("Referrer-Policy", "no-referrer")  # The address is the secret.
        if kind.startswith("image/"):  # An SVG picture could otherwise run a script.
            self.send_header("Content-Security-Policy", "sandbox; default-src 'none'")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


def page(lab: Lab, out: Path, column: str | None) -> bytes:
    with opened(lab, out) as store:
        students = store.students()
    left = _counts_left(lab, students)
    if column not in left:
        written = [question.name for question in lab.questions if question.manual]
        column = max(left, key=lambda name: (name in written and left[name] > 0, left[name]))
    question = next((each for each in lab.questions if each.name == column), None)
    cards = [
        (student, student.attempt.notebook(lab, out) if student.attempt else None)
        for student in _on_page(students, column)
    ]
    return render(
        "marking.html",
        lab=lab,
        column=column,
        question=question,
        left=left,
        cards=cards,
        task=_task,
        picture_address=_picture_address,
        nonce=secrets.token_hex(),
    )


def _on_page(students: list[Student], column: str) -> list[Student]:
    """The whole lab's page has everyone. A question's has each notebook once, even a group's."""
    if column == GRADE:
        return students
    return list({student.key: student for student in students if student.attempt}.values())


def _task(student: Student, column: str) -> str:
    """The whole lab's page has all that no question's page can settle."""
    if column != GRADE:
        return review.task(student, column)
    return " ".join(str(item) for item in review.to_do(student) if not item.question)


def _counts_left(lab: Lab, students: list[Student]) -> dict[str, int]:
    counts = {}
    for column in *(question.name for question in lab.questions), GRADE:
        counts[column] = len([each for each in _on_page(students, column) if _task(each, column)])
    return counts


def _picture_address(student: Student, data_address: str) -> str:
    assert student.attempt
    name = fingerprint(data_address.encode())
    return "?" + urlencode({"content": student.attempt.content, "picture": name})


def picture(lab: Lab, out: Path, content: str, name: str) -> tuple[str, bytes]:
    """A picture's type and bytes. Fetched one by one, they let a class's page open at once."""
    for attempt in Store(lab, out).attempts:
        if attempt.content == content:
            for address in attempt.notebook(lab, out).pictures:
                if fingerprint(address.encode()) == name:
                    kind, _, data = address.removeprefix("data:").partition(";base64,")
                    with suppress(ValueError):
                        return kind, b64decode(f"{data}==")
    raise CourseError("There is no such picture.")


def save(
    lab: Lab, out: Path, key: str, page: str, column: str, text: str, seen: str, answer: str
) -> dict[str, Any]:
    """Enter one field of a page, unless its entry is no longer the one that the page has `seen`."""
    with opened(lab, out) as store:
        student = _find(store.students(), key)
        value = read_value(lab, column, text, "On this page")
        current = student.entry(column).text
        if current not in (seen, as_text(value)) and column != ACCEPT:
            return {"conflict": True, "value": current}
        store.enter(student.key_for(column), column, value, answer)
        students = store.write(only=student.key)
    task = _task(_find(students, key), page)
    return {"value": as_text(value), "task": task, "left": _counts_left(lab, students)}


def _find(students: list[Student], key: str) -> Student:
    for student in students:
        if key in student.keys:
            return student
    raise CourseError("This student is no longer in the class. Reload the page.")
