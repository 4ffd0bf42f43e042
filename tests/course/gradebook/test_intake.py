from contextlib import ExitStack
from zipfile import ZipFile

from facelab.course.gradebook.intake import collect


def test_a_zip_that_lists_its_own_root_gives_just_its_files(tmp_path):
    with ZipFile(tmp_path / "class.zip", "w") as archive:
        for name in "/", "anna.ipynb", "ben.ipynb":
            archive.writestr(name, "")
    with ExitStack() as archives:
        uploads = collect([tmp_path / "class.zip"], archives)
    assert [upload.name for upload in uploads] == ["anna.ipynb", "ben.ipynb"]
