"""Every file that has been handed in, with a copy of it, so that no export is needed twice."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from facelab.course.files import digest, fingerprint, put
from facelab.course.gradebook.people import Roster
from facelab.course.gradebook.platforms import platform_named
from facelab.course.gradebook.platforms.base import Sender, Stamp
from facelab.course.gradebook.uploads import Upload
from facelab.course.marking.marker import MARKING_VERSION
from facelab.course.marking.master import Lab, code_cells
from facelab.course.marking.notebook import Notebook, Refused, read_notebook
from facelab.course.marking.result import Refusal, Result
from facelab.course.marking.session import Limits

COPIES = ".facelab/submissions"


@dataclass
class Attempt:
    """One notebook from one sender, however many exports it has been in."""

    key: str  # Entries are filed under this, which all of one sender's attempts share.
    name: str
    place: str  # its path among its sender's files, or in the folder or zip that was graded
    address: str  # where it was on this computer, through any zip
    sender: Sender
    stamps: list[Stamp]  # what each export said about when it was handed in
    sets: list[str] = field(default_factory=list)  # Files that came together share one of these.
    content: str = ""  # a fingerprint of the notebook and its companions, which names the copy
    answers: dict[str, str] = field(default_factory=dict)  # a fingerprint for each question
    result: Result = field(default_factory=Result)
    marked_by: str = ""  # a fingerprint of the tests, the marker and the limits behind `result`

    @property
    def is_the_lab(self) -> bool:
        return bool(self.answers)

    def notebook(self, lab: Lab, out: Path) -> Notebook:
        return read_copy(self.name, self.content, lab, out) if self.is_the_lab else Notebook([])


def read_copy(name: str, content: str, lab: Lab, out: Path) -> Notebook:
    with ZipFile(out / COPIES / f"{content}.zip") as copy:
        notebook = read_notebook(name, copy.read("notebook"), lab)
        for member in copy.namelist():
            if member.startswith("files/"):
                notebook.files[member.removeprefix("files/")] = copy.read(member)
    return notebook


def marking_scheme(lab: Lab) -> str:
    """A fingerprint of all in a master that could change an automatic mark."""
    return digest([lab.tests, repr(lab.questions), code_cells(lab.solved)])


def marker_fingerprint(scheme: str, limits: Limits, version: int = MARKING_VERSION) -> str:
    """While this stays the same, a notebook need not be marked again."""
    return digest([scheme, limits.seconds, limits.megabytes, version])


def receive(uploads: Sequence[Upload], roster: Roster | None, lab: Lab, out: Path) -> list[Attempt]:
    """Copy the uploads into the folder. `roster` is the one that came with them, if any."""
    attempts = []
    sets = defaultdict(list)
    for upload in uploads:
        attempt = _receive(upload, roster, lab, out)
        attempts.append(attempt)
        sets[upload.export, attempt.key, upload.stamp.time].append(attempt)
    for together in sets.values():
        name = digest(sorted((each.key, each.place, each.content) for each in together))
        # An export holds only a sender's latest submission, however its files are numbered.
        serial = max(attempt.stamps[0].serial for attempt in together)
        for attempt in together:
            attempt.sets = [name]
            attempt.stamps = [replace(attempt.stamps[0], serial=serial)]
    return _without_attachments(attempts)


def _receive(upload: Upload, roster: Roster | None, lab: Lab, out: Path) -> Attempt:
    sender, stamp = upload.sender, upload.stamp
    key = f"file {upload.place} {digest(upload.address)[:6]}"
    if sender.platform:
        platform = platform_named(sender.platform)
        key = platform.key(sender)
        if roster and (owners := platform.owners(sender, roster)):
            stamp = platform.stamp_from_roster(stamp, owners[0])
    attempt = Attempt(key, upload.name, upload.place, upload.address, sender, [stamp])
    try:
        notebook = upload.notebook(lab)
    except Refused as refusal:
        attempt.result = Result(refusal=refusal.status, reason=str(refusal))
        attempt.content = refusal.status
        return attempt

    files = {"notebook": upload.read()}
    files |= {f"files/{name}": data for name, data in notebook.files.items()}
    attempt.content = digest({name: fingerprint(data) for name, data in files.items()})
    attempt.answers = fingerprint_answers(notebook, lab)
    _keep_copy(files, out / COPIES / f"{attempt.content}.zip")
    return attempt


def fingerprint_answers(notebook: Notebook, lab: Lab) -> dict[str, str]:
    return {question.name: digest(notebook.answer(question)) for question in lab.questions}


def _keep_copy(files: dict[str, bytes], path: Path) -> None:
    if path.exists():
        return
    buffer = BytesIO()
    with ZipFile(buffer, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for name, data in files.items():
            copy.writestr(name.encode(errors="replace").decode(), data)
    put([(path, buffer.getvalue())])


def _without_attachments(attempts: list[Attempt]) -> list[Attempt]:
    """Leave out plain files that are no submission. A platform's are sorted out by student."""
    plain_labs = [PurePosixPath(a.name) for a in attempts if a.is_the_lab and not a.sender.platform]

    def is_attachment(attempt: Attempt) -> bool:
        folders = PurePosixPath(attempt.name).parents[:-1]  # from the nearest outwards
        labs_in_each = [sum(folder in lab.parents for lab in plain_labs) for folder in folders]
        if attempt.result.refusal == Refusal.WRONG_LAB:
            return 1 in labs_in_each  # It is in the folder of a student who has the right lab too.
        if attempt.result.refusal == Refusal.NOT_A_NOTEBOOK:
            # With no lab in it, a student's folder needs a row to show what they did hand in.
            is_all_they_sent = bool(folders) and labs_in_each[0] == 0
            return not is_all_they_sent
        return False

    return [each for each in attempts if each.sender.platform or not is_attachment(each)]


def merge(known: Sequence[Attempt], arrived: Sequence[Attempt]) -> list[Attempt]:
    """All the attempts, with each one that is in both lists once."""
    addresses = {attempt.address for attempt in arrived}
    gone = [old for old in known if old.address not in addresses and not Path(old.address).exists()]
    merged = {_identity(attempt): attempt for attempt in known}
    for new in arrived:
        old = merged.pop(_identity(new), None)
        if old is None and not new.sender.platform and (old := _before_its_move(new, gone)):
            gone.remove(old)
            del merged[_identity(old)]
        if old:
            new.key = old.key
        if old and old.content == new.content:
            new.stamps = list(dict.fromkeys(old.stamps + new.stamps))
            new.sets = list(dict.fromkeys(old.sets + new.sets))
            if new.is_the_lab and not new.marked_by:
                new.result, new.marked_by = old.result, old.marked_by
        merged[_identity(new)] = new
    return list(merged.values())


def _identity(attempt: Attempt) -> tuple[str, ...]:
    """A platform's file is known by what it holds. A plain one may be edited where it lies."""
    if attempt.sender.platform:
        return attempt.key, attempt.place, attempt.content
    return (attempt.address,)


def _before_its_move(new: Attempt, gone: list[Attempt]) -> Attempt | None:
    for old in gone:
        if not old.sender.platform and (old.place, old.content) == (new.place, new.content):
            return old
    return None
