import json
from pathlib import Path

import nbformat
import pytest

from facelab.course.cli import main

HERE = Path(__file__).parent


def labs(master, *options):
    return main(["labs", "--solutions", str(master.parent), *options])


@pytest.mark.slow
def test_generation_is_repeatable_and_staleness_is_noticed(master):
    course = master.parents[1]
    products = [course / "labs" / master.name, master.parent / "gradescope" / "lab9.zip"]
    assert labs(master, "--check") == 1 and not products[0].exists()
    assert labs(master) == 0
    first = [path.read_bytes() for path in products]
    assert labs(master) == 0 and [path.read_bytes() for path in products] == first
    nbformat.validate(json.loads(first[0]))
    assert not any(secret in first[0] for secret in (b"271828", b"return", b"model essay"))

    notebook = nbformat.read(master, as_version=4)
    notebook.cells[1].execution_count = 5
    notebook.cells[1].outputs = [nbformat.v4.new_output("stream", text="an answer")]
    nbformat.write(notebook, master)
    assert labs(master, "--check") == 0
    master.write_text(master.read_text().replace("Explain.", "Discuss."))
    assert labs(master, "--check") == 1


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("return -x", "return x", "the answer to negate fails its tests"),
        ("# HIDDEN", "# secret", "needs a public test and a hidden test"),
        ("    # BEGIN SOLUTION", "    # BEGIN", "not a valid master"),
        ("    # END SOLUTION", "    # END SOLUTION\\n    return -x", "blank answer to negate"),
        ("name: negate", "name: double", "used once"),
        ("name: negate", "name: penalty", "rename penalty: grades.csv has such a column"),
        ("manual: true", "manaul: true", "manaul"),
    ],
)
def test_a_faulty_master_is_not_released(master, capsys, old, new, cause):
    master.write_text(master.read_text().replace(old, new))
    assert labs(master) == 1 and cause in capsys.readouterr().err
    assert not (master.parents[1] / "labs").exists()


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(HERE.glob("masters/*.json")), ids=lambda path: path.stem)
def test_masters_from_earlier_releases_still_make_labs(path, tmp_path):
    (tmp_path / "solutions").mkdir()
    (master := tmp_path / "solutions" / f"{path.stem}.ipynb").write_bytes(path.read_bytes())
    assert labs(master) == 0


def test_a_master_is_never_replaced_by_its_blank(master, capsys):
    before = master.read_bytes()
    moved = master.parent.rename(master.parent.with_name("labs")) / master.name
    assert labs(moved) == 1 and "keep the masters somewhere else" in capsys.readouterr().err
    assert moved.read_bytes() == before


@pytest.mark.parametrize("name", ["labs/lab9_arithmetic.ipynb", "solutions/gradescope/lab9.zip"])
def test_an_edited_or_broken_product_is_noticed_and_kept(master, capsys, name):
    assert labs(master) == 0
    product = master.parents[1] / name
    product.write_bytes(edited := product.read_bytes()[:-9])
    assert labs(master, "--check") == labs(master) == 1
    assert "has been edited" in capsys.readouterr().err and product.read_bytes() == edited


def test_a_full_disk_leaves_the_lab_and_its_bundle_as_they_were(master, monkeypatch):
    def contents():
        return {path: path.read_bytes() for path in master.parents[1].rglob("*") if path.is_file()}

    def write_part(path, data):
        if write(path, data[:100_000]) < len(data):
            raise OSError("No space left on device")

    assert labs(master) == 0
    master.write_text(master.read_text().replace("Explain.", "Discuss."))
    before, write = contents(), Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", write_part)
    assert labs(master) == 1 and contents() == before
