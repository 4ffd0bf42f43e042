"""Typing is not lost, however slow or broken the storage is, and the bar tells the truth."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow
LAB = "labs/lab2_infomax.ipynb"
DELAY_SAVES = """() => {
    const { contents } = jupyterapp.serviceManager;
    const save = contents.save.bind(contents);
    window.saves = { running: 0, mostAtOnce: 0, finished: 0 };
    contents.save = async (...options) => {
        saves.running += 1;
        saves.mostAtOnce = Math.max(saves.mostAtOnce, saves.running);
        await new Promise((resolve) => setTimeout(resolve, 2000));
        const file = await save(...options);
        saves.running -= 1;
        saves.finished += 1;
        return file;
    };
}"""
# Every page of this browser refuses to write while its cookie names that kind of storage.
BREAKABLE_STORAGE = """
    const breakable = (owner, method, kind) => {
        const write = owner.prototype[method];
        owner.prototype[method] = function (...options) {
            const [, error] = document.cookie.match(`${kind}=(\\\\w+)`) ?? [];
            if (error) throw new DOMException("The disk has failed", error);
            return write.apply(this, options);
        };
    };
    breakable(IDBObjectStore, "put", "store");
    breakable(Storage, "setItem", "drafts");
"""
PERMANENT_STORAGE = "if (navigator.storage) navigator.storage.persist = async () => true"


def stored(notebook, path=None):
    """The file's text in the browser's database, as opposed to the page or a draft."""
    get = "path => jupyterapp.serviceManager.contents.get(path, { content: true })"
    return json.dumps(notebook.page.evaluate(get, path or notebook.path)["content"])


def break_storage(student, **errors):
    student.browser.clear_cookies()
    cookies = [{"name": k, "value": v, "url": student.site} for k, v in errors.items()]
    student.browser.add_cookies(cookies)


def text_of(download):
    return Path(download.value.path()).read_text(encoding="utf-8")


def test_slow_saves_take_turns_and_the_bar_waits_for_the_last(typist):
    notebook = typist.resume(LAB)
    page = notebook.page
    page.evaluate(DELAY_SAVES)
    notebook.type("first = 1")
    page.wait_for_function("saves.running")
    page.keyboard.type("; meanwhile = 2")
    page.keyboard.press("ControlOrMeta+s")
    page.wait_for_function("saves.finished")
    assert notebook.state.inner_text() == "Saving…" and "meanwhile = 2" not in stored(notebook)

    notebook.wait_until("Saved")
    assert "first = 1; meanwhile = 2" in stored(notebook) and page.evaluate("saves.mostAtOnce") == 1
    assert "first = 1; meanwhile = 2" in notebook.reload().sources


def test_a_reload_before_the_save_keeps_the_last_keystroke_and_the_saved_outputs(typist):
    notebook = typist.resume(LAB)
    output = {"output_type": "stream", "name": "stdout", "text": "an earlier result"}
    cell = "jupyterapp.shell.currentWidget.content.widgets[2].model"
    notebook.page.evaluate(f"output => void {cell}.outputs.add(output)", output)
    notebook.wait_until("Saved")
    notebook.page.evaluate(DELAY_SAVES)
    notebook.type("last_keystroke = 7")
    assert "last_keystroke = 7" not in stored(notebook)

    notebook = notebook.reload()
    notebook.page.evaluate("jupyterapp.commands.execute('notebook:undo-cell-action')")
    assert "last_keystroke = 7" in notebook.sources and notebook.printed == "an earlier result"
    notebook.wait_until("Saved")
    assert "last_keystroke = 7" in stored(notebook)


def test_a_failing_store_is_loud_loses_no_typing_and_recovers(typist):
    typist.browser.add_init_script(BREAKABLE_STORAGE)
    break_storage(typist, store="QuotaExceededError")
    notebook = typist.resume(LAB)
    notebook.type("despite_the_store = 1")
    notebook.wait_until("Not saved")
    expect(notebook.bar.get_by_role("alert")).to_contain_text("storage is full")

    break_storage(typist, store="UnknownError")
    notebook = notebook.reload()
    assert "despite_the_store = 1" in notebook.sources
    expect(notebook.bar.get_by_role("alert")).to_contain_text("The disk has failed")
    break_storage(typist)
    notebook.wait_until("Saved")
    assert "despite_the_store = 1" in stored(notebook)
    expect(notebook.bar.get_by_role("alert")).to_be_empty()


def test_with_no_storage_at_all_the_work_is_downloaded_and_the_browser_asks(typist):
    typist.browser.add_init_script(BREAKABLE_STORAGE + PERMANENT_STORAGE)
    notebook = typist.resume(LAB)
    break_storage(typist, store="QuotaExceededError", drafts="QuotaExceededError")
    notebook.type("only_on_the_page = 1")
    expect(notebook.bar.get_by_role("alert")).to_contain_text("will be lost")

    second = typist.visit(f"lite/notebooks/?path={LAB}")
    expect(second.locator(".facelab-bar")).to_contain_text("must save first", timeout=60_000)
    second.close()
    notebook.wait_until("Not saved")
    with notebook.page.expect_download() as download:
        notebook.page.reload()
    assert "only_on_the_page = 1" in text_of(download) and typist.dialogs.pop() == "beforeunload"


@pytest.mark.parametrize("has_locks", [True, False], ids=["https", "plain http"])
def test_two_tabs_hand_the_work_to_each_other(typist, has_locks):
    if not has_locks:
        typist.browser.add_init_script("delete Navigator.prototype.locks")
    first = typist.resume(LAB)
    first.page.evaluate(DELAY_SAVES)
    first.type("in_the_first = 1")

    second = typist.resume(LAB)
    assert "in_the_first = 1" in second.sources
    first.wait_until("Paused")
    expect(
        first.page.get_by_role("button", name="Save a copy")
    ).to_be_hidden()  # It is out of date.
    first.page.keyboard.type("ignored")
    second.type("in_the_second = 2", in_place_of="def log_likelihood(")

    first.page.get_by_role("button", name="Work here").click()
    second.wait_until("Paused")
    first.type("back_in_the_first = 3", in_place_of="def sphering_matrix(")
    first.wait_until("Saved")
    sources = first.reload().sources
    for text in "in_the_first = 1\n", "in_the_second = 2", "back_in_the_first = 3":
        assert text in sources


def test_a_draft_that_is_older_than_the_save_is_ignored(typist):
    """After a crash, a browser may come back with an earlier state of localStorage."""
    notebook = typist.resume(LAB)
    notebook.page.evaluate(DELAY_SAVES)
    notebook.type("older = 1")
    drafts = notebook.page.evaluate("({ ...localStorage })")
    assert "older = 1" in str(drafts)
    notebook.type("newer = 2", in_place_of="older")
    notebook.wait_until("Saved")
    notebook.page.evaluate("drafts => void Object.assign(localStorage, drafts)", drafts)
    assert "newer = 2" in notebook.reload().sources


def test_a_text_file_is_saved_in_the_same_way(typist):
    page = typist.resume("scratch.ipynb").page
    helper = {"name": "helper.py", "type": "file", "format": "text", "content": "# mine\n"}
    page.evaluate("file => jupyterapp.serviceManager.contents.save(file.name, file)", helper)
    editor = typist.open("helper.py", app="edit")
    editor.page.evaluate(DELAY_SAVES)
    editor.page.locator(".cm-content").click()
    editor.page.keyboard.type("x = 1")
    editor = editor.reload()
    editor.wait_until("Saved")
    assert json.loads(stored(editor)) == "# mine\nx = 1"


def test_where_storage_may_be_cleared_new_work_reaches_a_file_unasked(typist, tmp_path):
    typist.browser.clock.install()
    notebook, downloads = typist.resume(LAB), []
    page = notebook.page
    page.on("download", lambda download: downloads.append(download.suggested_filename))
    notebook.type("early = 0")
    with page.expect_download() as first:
        page.clock.fast_forward("01:00")
    notebook.type("in_a_backup = 1", in_place_of="early = 0")
    page.clock.fast_forward("09:00")
    notebook.wait_until("Saved")
    assert "early = 0" in text_of(first) and len(downloads) == 1
    with page.expect_download() as second:
        page.clock.fast_forward("01:00")
    assert "in_a_backup = 1" in text_of(second)
    assert downloads[0].startswith("lab2_infomax backup 20") and downloads[0].endswith(".ipynb")

    notebook = notebook.reload()
    page.clock.fast_forward("30:00")
    assert len(downloads) == 2  # Nothing new was typed.
    notebook.type("as_i_left = 2", in_place_of="in_a_backup")
    with page.expect_download() as on_leaving:
        page.goto("about:blank")
    on_leaving.value.save_as(backup := tmp_path / "backup.ipynb")

    origin = typist.site.removesuffix("/course")
    everything = {"origin": origin, "storageTypes": "all"}
    typist.browser.new_cdp_session(page).send("Storage.clearDataForOrigin", everything)
    notebook = typist.resume(LAB)
    expect(notebook.bar).to_contain_text("find it in your downloads")
    with notebook.page.expect_navigation():
        notebook.open_copy(backup)
    assert "as_i_left = 2" in typist.resume(LAB).sources


def test_where_storage_is_permanent_nothing_is_downloaded_unasked(typist):
    typist.browser.add_init_script(PERMANENT_STORAGE)
    typist.browser.clock.install()
    notebook, downloads = typist.resume(LAB), []
    notebook.page.on("download", lambda download: downloads.append(download))
    notebook.type("safe_here = 1")
    notebook.page.clock.fast_forward("30:00")
    assert "safe_here = 1" in notebook.reload().sources and downloads == []
