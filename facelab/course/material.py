"""Where the package and the course's files are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
NOTICE = PACKAGE / "data" / "bundled" / "NOTICE.md"


def material() -> Path:
    """The folder that holds `book` and `labs`: inside an installed package, or else the clone."""
    installed = Path(__file__).parent / "installed"
    return installed if installed.is_dir() else PACKAGE.parent
