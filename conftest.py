import os
import shutil
import subprocess
from functools import cache
from tempfile import TemporaryDirectory

import pytest

THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
LONGEST = {"solutions", "browser", "site"}  # folders


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="also run the tests marked `full`")


def pytest_configure(config):
    if getattr(config.option, "numprocesses", None):
        # Workers and their kernels inherit this. BLAS's threads spin, so they cannot share a core.
        os.environ.update(dict.fromkeys(THREAD_LIMITS, "1"))
        config.option.loadscopereorder = False  # It would put the files with most tests first.


@pytest.hookimpl(tryfirst=True)  # before -m chooses by the markers
def pytest_collection_modifyitems(config, items):
    for item in items:
        if "site_folder" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.site)
        is_notebook, is_in_browser = (
            item.path.suffix == ".ipynb",
            item.path.parent.name == "browser",
        )
        if is_notebook or is_in_browser or item.get_closest_marker("full"):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("full") and not config.option.full:
            item.add_marker(pytest.mark.skip(reason="it runs only with --full"))
    # The longest files go first, so that workers finish together.
    slow = {item.path for item in items if item.get_closest_marker("slow")}
    longest = {path for path in slow if LONGEST & set(path.parts[-3:-1])}
    items.sort(key=lambda item: (item.path not in longest, item.path not in slow))


@cache
def cp1252_settings(config):
    """Variables that give a new Python the encoding of Windows in Western Europe, if any can."""
    settings = {"PYTHONUTF8": "0", "PYTHONIOENCODING": ""}
    if os.name == "nt":
        return settings
    if shutil.which("localedef") is None:
        return {}
    folder = TemporaryDirectory(prefix="facelab-locale-")
    config.add_cleanup(folder.cleanup)
    command = ["localedef", "-i", "en_US", "-f", "CP1252", f"{folder.name}/en_US.CP1252"]
    if subprocess.run(command, capture_output=True).returncode != 0:
        return {}
    return settings | {"LOCPATH": folder.name, "LC_ALL": "en_US.CP1252"}


@pytest.fixture
def cp1252(request):
    """The variables that run a program under that encoding, or none if this system lacks it."""
    return cp1252_settings(request.config)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    """nbval starts a chapter's kernel here. It gets the encoding that is likeliest to fail."""
    with pytest.MonkeyPatch.context() as patch:
        if item.path.suffix == ".ipynb":
            for name, value in cp1252_settings(item.config).items():
                patch.setenv(name, value)
        return (yield)
