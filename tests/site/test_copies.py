"""A student's copies of a lab in the browser: renaming, finding, bringing in, and new releases."""

import json
import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
LAB = "labs/lab2_infomax.ipynb"


def lab_with(text, site_folder):
    blank = (site_folder / "downloads" / Path(LAB).name).read_text(encoding="utf-8")
    return blank.replace("def centre(", f"def {text}(")


def rename_in_list(page, old, new):
    page.locator(".jp-DirListing-itemText", has_text=old).click(button="right")
    page.get_by_role("menuitem", name="Rename").click()
    page.locator(".jp-DirListing-editor").fill(new)
    page.keyboard.press("Enter")


def list_labs(student):
    page = student.visit("lite/tree/")
    page.locator(".jp-DirListing-itemText", has_text="labs").dblclick()
    return page


def test_a_lab_renamed_in_its_tab_reloads_and_is_where_the_link_leads(typist):
    notebook = typist.follow_link("intro", LAB)
    notebook.type("my_own_work = 1")
    notebook.rename("Lab2 Zoë #1 100%")
    expect(notebook.page.locator("#jp-title")).to_contain_text("Zoë")
    notebook.type("and_more = 2", in_place_of="def log_likelihood(")
    notebook = notebook.reload()
    assert notebook.path == "labs/Lab2 Zoë #1 100_.ipynb" and "and_more = 2" in notebook.sources
    second = typist.resume(LAB)
    assert "my_own_work = 1" in second.sources
    second.rename("again")
    expect(second.page.locator("#jp-title")).to_contain_text("again")
    with notebook.page.expect_navigation():
        notebook.page.get_by_role("button", name="Work here").click()
    assert typist.look_at(notebook.page).path == "labs/again.ipynb"


def test_the_link_finds_the_copy_last_typed_in_after_a_rename_in_the_list(typist):
    notebook = typist.resume(LAB)
    notebook.type("older_work = 1")
    notebook.rename("first.ipynb")
    expect(notebook.page.locator("#jp-title")).to_contain_text("first")
    notebook.wait_until("Saved")
    notebook.page.close()
    notebook = typist.open(LAB)
    notebook.type("newer_work = 2")
    notebook.wait_until("Saved")

    files = list_labs(typist)
    upload = "path => jupyterapp.serviceManager.contents.save(path, {}).catch(e => e.message)"
    assert "in use in another tab" in files.evaluate(upload, LAB)
    for cause in "in use in another tab", "already a file called first.ipynb":
        rename_in_list(files, "lab2_infomax", "first.ipynb")
        expect(files.locator(".jp-Dialog")).to_contain_text(cause)
        files.locator(".jp-Dialog-button").click()
        notebook.page.close()
    rename_in_list(files, "lab2_infomax", "handed in.ipynb")
    expect(files.locator(".jp-DirListing-content")).to_contain_text("handed in")
    rename_in_list(files, "first", "renamed later.ipynb")
    expect(files.locator(".jp-DirListing-content")).to_contain_text("renamed later")

    notebook = typist.resume(LAB)
    assert notebook.path == "labs/handed in.ipynb" and "newer_work = 2" in notebook.sources
    expect(notebook.bar).to_contain_text("other copies of this notebook: renamed later.ipynb")


def test_work_as_format_2_stored_it_opens_and_is_found(typist, site_folder):
    """It stored Jupyter's own model, under any name, with no time of editing."""
    page = typist.resume("scratch.ipynb").page
    notebook = json.loads(lab_with("stored_earlier", site_folder))
    model = {"name": "mine", "type": "notebook", "format": "json", "content": notebook}
    page.evaluate("model => jupyterapp.serviceManager.contents.save('labs/mine', model)", model)
    assert "stored_earlier" in typist.resume(LAB).sources


def test_copies_come_in_together_beside_the_work_that_is_there(typist, site_folder, tmp_path):
    notebook = typist.resume(LAB)
    notebook.type("typed_here = 1")
    newer, older, data = tmp_path / Path(LAB).name, tmp_path / "old.ipynb", tmp_path / "data.csv"
    from_colab = json.loads(lab_with("from_colab", site_folder)) | {"metadata": {"colab": {}}}
    newer.write_text(json.dumps(from_colab), encoding="utf-8")
    older.write_text(lab_with("from_last_week", site_folder), encoding="utf-8")
    os.utime(older, (0, 1e9))
    data.write_text("1,2\n")

    for name, text in {"page": "<html>Sign in", "odd": '{"metadata": {}, "cells": [1]}'}.items():
        (tmp_path / f"{name}.ipynb").write_text(text)
        notebook.open_copy(older, tmp_path / f"{name}.ipynb")
        expect(notebook.bar).to_contain_text(f"{name}.ipynb is damaged")
    with notebook.page.expect_navigation():
        notebook.open_copy(newer, older, data)
    notebook = typist.look_at(notebook.page)
    assert notebook.path == "labs/lab2_infomax_2.ipynb" and "from_colab" in notebook.sources
    expect(notebook.bar).to_contain_text("notebook: old.ipynb, lab2_infomax.ipynb.")

    with notebook.page.expect_popup() as chapter:
        notebook.page.get_by_role("link", name="Infomax", exact=True).first.click()
    expect(chapter.value.locator("article h1")).to_contain_text("Infomax")
    assert "typed_here = 1" in typist.open(LAB).sources
    assert "from_colab" in typist.resume(LAB).sources
    expect(list_labs(typist).locator(".jp-DirListing-content")).to_contain_text("data.csv")


def test_work_survives_a_new_release_which_opens_beside_it(typist, serve, site_folder, tmp_path):
    no_python = shutil.ignore_patterns("*.whl", "*.wasm", "*.zip")
    shutil.copytree(site_folder / "lite", tmp_path / "lite", ignore=no_python)
    typist.site = serve(tmp_path, with_python=False)
    notebook = typist.resume(LAB)
    notebook.type("my_own_work = 1")
    notebook.wait_until("Saved")
    expect(notebook.page.get_by_role("button", name="Open it beside mine")).to_have_count(0)
    notebook.page.close()

    released = json.loads((tmp_path / "lite/files" / LAB).read_bytes())
    released["cells"][0]["source"] = "# A corrected lab"
    released["metadata"]["facelab"]["version"] = "later"
    (tmp_path / "lite/files" / LAB).write_text(json.dumps(released))
    notebook = typist.resume(LAB)
    assert "my_own_work" in notebook.sources
    with notebook.page.expect_navigation():
        notebook.page.get_by_role("button", name="Open it beside mine").click()
    assert "A corrected lab" in typist.look_at(notebook.page).sources
    assert "my_own_work" in typist.open(LAB).sources


def test_the_menus_offer_nothing_that_the_browser_cannot_do(typist):
    page, offered = typist.resume(LAB).page, ""
    for menu in "File", "View", "Run", "Kernel", "Settings", "Help":
        page.get_by_role("menuitem", name=menu, exact=True).click()
        offered += page.locator(".lm-Menu").inner_text()
        page.keyboard.press("Escape")
    page.locator(".jp-CodeCell .jp-InputPrompt").nth(1).click(button="right")
    offered += page.locator(".lm-Menu").inner_text()
    assert "Restart Kernel" in offered and "Copy Cell" in offered
    dead = ["Interrupt", "Export", "Notebook As", "New Console", "Open JupyterLab", "Checkpoint"]
    assert [words for words in dead if words in offered] == []
