"""run.py and the requirements, on computers that differ from a developer's."""

import os
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

CLONE = Path(__file__).parents[1]


@pytest.mark.skipif(os.name != "posix", reason="On Windows, the limit depends on a setting")
def test_an_install_that_would_pass_the_path_limit_stops_at_once(tmp_path):
    folder = tmp_path
    while len(str(folder)) < os.pathconf(tmp_path, "PC_PATH_MAX") - 160:
        folder /= "OneDrive - University of Somewhere"
    folder.mkdir(parents=True)
    for name in "run.py", "pyproject.toml":
        shutil.copy(CLONE / name, folder)
    command = [sys.executable, "run.py", "start"]
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 1 and "Installing" not in result.stdout
    assert "too long" in result.stderr and str(Path.home() / "facelab") in result.stderr


@pytest.mark.parametrize(("version", "is_admitted"), [("2.3.5", False), ("2.4.1", True)])
def test_an_apple_chip_gets_a_numpy_that_gives_no_false_warnings(version, is_admitted):
    project = tomllib.loads((CLONE / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    mac = {"sys_platform": "darwin", "platform_machine": "arm64"}
    requirements = [
        each for each in map(Requirement, project["dependencies"]) if each.name == "numpy"
    ]
    on_a_mac = [each for each in requirements if not each.marker or each.marker.evaluate(mac)]
    assert all(version in each.specifier for each in on_a_mac) == is_admitted
