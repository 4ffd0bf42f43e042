"""A lab's autograder as one zip, laid out as Gradescope and Otter expect."""

import json
import sys
from importlib.metadata import distribution, version
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import nbformat
from packaging.requirements import Requirement

from facelab import __version__
from facelab.course.marking.master import Lab, unrun
from facelab.course.material import PACKAGE
from facelab.course.student.manifest import package_files

GRADING_NEEDS = ("ipython", "otter-grader", "psutil", "python-dateutil")
OTTER_CONFIG = {"show_hidden": True, "plugins": ["facelab.course.authoring.gradescope.Plugin"]}

# Otter's Docker route runs this before files/ exists, so facelab is only ever put on the path.
SETUP = """\
#!/usr/bin/env bash
set -euo pipefail
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install -y python3-venv

# Python goes under /opt, where the powerless user who runs students' code can read it.
export UV_PYTHON_INSTALL_DIR=/opt/python
python3 -m venv /opt/uv
/opt/uv/bin/pip install uv
/opt/uv/bin/uv venv --python {python} /opt/facelab
/opt/uv/bin/uv pip install --python /opt/facelab --compile-bytecode \\
  -r "$(dirname "$0")/requirements.txt"
"""
RUN_AUTOGRADER = """\
#!/usr/bin/env bash
set -euo pipefail
here="$(cd "$(dirname "$0")" && pwd)"
if [ -d "$here/source" ]; then here="$here/source"; fi

# If the container is stopped, this is what the student sees.
mkdir -p "$here/../results"
echo '{"score": 0, "output": "The autograder did not finish, so this 0 is not your mark. \
Please tell your instructor."}' > "$here/../results/results.json"

PATH="/opt/facelab/bin:$PATH" exec python3 "$here/run_otter.py"
"""
RUN_OTTER = """\
import sys
from pathlib import Path

source = Path(__file__).resolve().parent
sys.path.insert(0, str(source / "files"))

from facelab.course.authoring.gradescope import main

main(source.parent)
"""


def requirements() -> str:
    """The versions installed here, so that the bundle marks as this computer does."""
    declared = map(Requirement, distribution("facelab").requires or [])
    names = {*GRADING_NEEDS, *(each.name for each in declared if each.marker is None)}
    return "".join(f"{name}=={version(name)}\n" for name in sorted(names))


def bundle(lab: Lab) -> bytes:
    master = nbformat.read(lab.path, as_version=4)
    metadata = f"Metadata-Version: 2.1\nName: facelab\nVersion: {__version__}\n"
    files: dict[str, str | bytes] = {
        "setup.sh": SETUP.format(python="{}.{}".format(*sys.version_info)),
        "run_autograder": RUN_AUTOGRADER,
        "run_otter.py": RUN_OTTER,
        "requirements.txt": requirements(),
        "otter_config.json": json.dumps(OTTER_CONFIG),
        "environment.yml": "# Otter's Dockerfile copies this file. See requirements.txt.\n",
        "tests/README": "The tests are in the notebook in files/solutions.\n",
        f"files/solutions/{lab.path.name}": nbformat.writes(unrun(master.cells, lab.name)),
        f"files/facelab-{__version__}.dist-info/METADATA": metadata,
    }
    files |= {f"files/{name}": data for name, data in package_files(PACKAGE).items()}
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        for member, content in files.items():
            entry = ZipInfo(member)  # with a fixed date
            mode = 0o100755 if member in ("setup.sh", "run_autograder") else 0o100644
            entry.create_system, entry.external_attr = 3, mode << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return buffer.getvalue()
