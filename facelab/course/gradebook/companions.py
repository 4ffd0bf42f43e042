"""Which of the other files a notebook may read as it is marked.

A notebook gets all of its student's own files. In a folder that classmates share, it gets only the
Python modules that it names, so that it cannot ask for their work.
"""

import re
from collections import defaultdict
from pathlib import PurePosixPath

from facelab.course.gradebook.uploads import Upload
from facelab.course.marking.notebook import Refused


def give_companions(uploads: list[Upload], is_one_students: bool) -> list[Upload]:
    """Give each notebook its companions. The uploads that are left are the submissions."""
    uploads = _without_full_folders(uploads)
    labs_by_folder = _labs_by_folder(uploads)
    companions: set[str] = set()
    for folder, others in _others_by_folder(uploads, labs_by_folder).items():
        labs = labs_by_folder[folder]
        is_alone = len(labs) == 1
        is_in_own_folder = is_alone and folder.name != ""
        is_in_own_zip = ".zip/" in f"{folder}/".lower()
        owns_the_others = is_one_students or is_in_own_folder or is_in_own_zip

        on_request = others
        if not (owns_the_others or is_alone):
            on_request = {name: each for name, each in others.items() if name.endswith(".py")}
        for lab in labs:
            if owns_the_others:
                lab.companions = {n: each for n, each in others.items() if not each.is_notebook}
            lab.companions |= mentioned_by(lab, on_request)
            companions |= {each.name for each in lab.companions.values()}
    return [upload for upload in uploads if upload.name not in companions]


def mentioned_by(upload: Upload, files: dict[str, Upload]) -> dict[str, Upload]:
    """The files that this one names or imports, and those that they do."""
    chosen: dict[str, Upload] = {}
    unread = [upload]
    while unread and files:
        try:
            text = unread.pop().read().decode(errors="replace")
        except Refused:
            continue
        imported = " ".join(re.findall(r"(?:import|from|%run) ([\w, -]+)", text))
        for name in sorted(files.keys() - chosen.keys()):
            module = name.partition("/")[0].removesuffix(".py")
            if name in text or re.search(rf"\b{re.escape(module)}\b", imported):
                chosen[name] = files[name]
                if name.endswith(".py"):
                    unread.append(files[name])
    return chosen


def _without_full_folders(uploads: list[Upload]) -> list[Upload]:
    """An empty folder stays, since it may be all that a student handed in."""
    full = {f"{parent}/" for each in uploads for parent in PurePosixPath(each.name).parents}
    return [upload for upload in uploads if upload.name not in full]


def _labs_by_folder(uploads: list[Upload]) -> dict[PurePosixPath, list[Upload]]:
    """Beside a lab, a notebook with no set-up cell is a scrap or a helper, not a classmate's."""
    notebooks = defaultdict(list)
    for upload in uploads:
        if upload.is_notebook:
            notebooks[PurePosixPath(upload.place).parent].append(upload)

    labs_by_folder = {}
    for folder, in_folder in notebooks.items():
        labs_by_folder[folder] = in_folder
        if len(in_folder) > 1 and (labs := [each for each in in_folder if _may_be_a_lab(each)]):
            labs_by_folder[folder] = labs
    return labs_by_folder


def _may_be_a_lab(upload: Upload) -> bool:
    try:
        return b"facelab.course.checks" in upload.read()
    except Refused:
        return True


def _others_by_folder(
    uploads: list[Upload], labs_by_folder: dict[PurePosixPath, list[Upload]]
) -> dict[PurePosixPath, dict[str, Upload]]:
    """Each other file goes to the nearest folder above it with a lab, by its path from there."""
    others: dict[PurePosixPath, dict[str, Upload]] = defaultdict(dict)
    for upload in uploads:
        path = PurePosixPath(upload.place)
        folder = next((parent for parent in path.parents if parent in labs_by_folder), None)
        if folder is not None and upload not in labs_by_folder[folder]:
            others[folder][str(path.relative_to(folder))] = upload
    return others
