"""The site's ways to run the course: in the browser, on the reader's computer, Colab and Binder."""

import json
import re
from pathlib import Path

import nbformat
import yaml

from facelab.course.errors import CourseError
from facelab.course.files import put
from facelab.course.site import lite
from facelab.course.student.copy import student_files
from facelab.course.student.manifest import Manifest
from facelab.course.student.wheel import student_wheel, student_zip

ZIP = "downloads/facelab-course.zip"
HOW = "troubleshooting.md"
SLOTS = re.compile(r"<!-- The site puts its (\w+) here\. -->")
# With --no-index, pip can neither replace Colab's packages nor fetch a stranger's "facelab".
ON_COLAB = """\
# Set-up. On Colab, this installs facelab too.
import subprocess
import sys
from importlib.util import find_spec

if "google.colab" in sys.modules and not find_spec("facelab"):
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "facelab"]
    subprocess.check_call([*pip, "--find-links", {!r}])
"""


class Launch:
    """Stages the files that the site offers, and links to them from the copy of the book."""

    def __init__(self, manifest: Manifest, book: Path, url: str | None) -> None:
        settings = yaml.safe_load((book / "_config.yml").read_bytes())
        self.book, self.url = book, url and re.sub(r"/+(\w+\.html)?$", "", url)
        self.repository = _on_github(settings.get("repository") or {})
        self.notebooks = {
            name: self._offered(data)
            for name, data in student_files(manifest).items()
            if name.endswith(".ipynb") and name not in manifest.assets
        }
        quick = [f"book/{name}.ipynb" for name in settings.get("browser_chapters", [])]
        if unknown := set(quick) - set(self.notebooks):
            raise CourseError(
                f"browser_chapters in _config.yml names {min(unknown)}: no such file."
            )
        self.in_browser = [n for n in self.notebooks if n in quick or n.startswith("labs/")]
        self.wheel_name, self.wheel = student_wheel(manifest)

    def add_links(self) -> None:
        for path in self.book.glob("*.ipynb"):
            if f"book/{path.name}" not in self.notebooks:
                continue
            chapter = nbformat.read(path, as_version=4)
            title, _, rest = chapter.cells[0].source.partition("\n")
            chapter.cells[0].source = f"{title}\n\n> {self._ways(f'book/{path.name}')}\n{rest}"
            nbformat.write(chapter, path)
        slots = {"notebooks": self._table(), "zip": f"({link(Path(ZIP).name, ZIP)})"}
        slots["wheel"] = f"({link('download it', f'downloads/{self.wheel_name}')})"
        for path in self.book.glob("*.md"):
            text = SLOTS.sub(lambda slot: slots[slot[1]], path.read_text(encoding="utf-8"))
            path.write_text(text, encoding="utf-8")

    def write(self, site: Path, runtime: Path | None) -> None:
        listing = f"""<!doctype html><title>facelab</title><a href="{self.wheel_name}">The wheel</a>
installs with <code>pip install "FILE.whl[student]"</code>. Then run <code>facelab start</code>."""
        files = {f"downloads/{Path(name).name}": data for name, data in self.notebooks.items()}
        files |= {f"downloads/{self.wheel_name}": self.wheel}
        files |= {ZIP: student_zip(self.wheel_name, self.wheel)}
        files |= {"downloads/index.html": listing.encode()}  # where pip finds today's wheel
        put([(site / name, data) for name, data in files.items()])
        notebooks = {name: self.notebooks[name] for name in self.in_browser}
        notebooks[lite.SCRATCH] = self._offered((lite.ASSETS / lite.SCRATCH).read_bytes())
        lite.build(site / "lite", notebooks, f"../downloads/{self.wheel_name}", runtime)

    def _offered(self, data: bytes) -> bytes:
        """Given the site's address, a notebook's first code cell installs facelab on Colab."""
        notebook = json.loads(data)
        first = next((cell for cell in notebook["cells"] if cell["cell_type"] == "code"), None)
        if not (first and self.url):
            return data
        # Its opening comment is what shows when it is folded.
        _, comment, code = re.split(r"\A((?:#.*\n)*)", "".join(first["source"]))
        first["source"] = f"{comment}{ON_COLAB.format(f'{self.url}/downloads/')}\n{code}"
        return json.dumps(notebook, indent=1, ensure_ascii=False).encode()

    def _ways(self, name: str) -> str:
        ways = [link("in your browser", lite.address(name))] if name in self.in_browser else []
        if self.repository:
            binder = f"https://mybinder.org/v2/gh/{'/'.join(self.repository)}"
            ways.append(f"on [Binder]({binder}?labpath=facelab-course/{name})")
        if self.repository and not self.url:
            project, branch = self.repository
            ways.append(
                f"on [Colab](https://colab.research.google.com/github/{project}/blob/{branch}/"
                f"{name}) after `%pip install git+https://github.com/{project}@{branch}`"
            )
        ways.append(self._how("on your computer", "on-your-computer"))
        download = link("download it", f"downloads/{Path(name).name}")
        place = f"{self._how('Colab', 'on-colab')} or any Jupyter that has facelab"
        return f"Run this notebook {', '.join(ways)}, or {download} for {place}."

    def _how(self, text: str, section: str) -> str:
        """An instructor may have taken that page out of the book."""
        return f"[{text}]({HOW}#{section})" if (self.book / HOW).exists() else text

    def _table(self) -> str:
        rows = ["| Notebook | Run it here | Or download it, for Colab or your Jupyter |", "|-|-|-|"]
        for name in sorted(self.notebooks, key=lambda name: name.startswith("book/")):
            top, file = json.loads(self.notebooks[name])["cells"][0]["source"], Path(name).name
            title = "".join(top).partition("\n")[0].lstrip("# ")
            here = link("Open", lite.address(name)) if name in self.in_browser else ""
            rows.append(f"| {title} | {here} | {link(file, f'downloads/{file}')} |")
        scratch = link("Open", lite.address(lite.SCRATCH))
        return "\n".join([*rows, f"| A scratch notebook | {scratch} | |"])


def link(text: str, address: str) -> str:
    """In HTML, since Sphinx would look for the file among the book's sources."""
    how = "download" if address.startswith("downloads/") else "target='_blank'"
    return f"<a href='{address}' {how}>{text}</a>"


def _on_github(repository: dict[str, str]) -> tuple[str, str] | None:
    """The project's OWNER/NAME and its branch."""
    if not repository.get("url"):
        return None
    found = re.fullmatch(r"https://github\.com/([\w.-]+/[\w.-]+?)(\.git)?/?", repository["url"])
    if not found:
        raise CourseError(
            "Binder and Colab links need repository.url in book/_config.yml to have the form "
            f"https://github.com/OWNER/NAME, not {repository['url']!r}."
        )
    return found[1], repository.get("branch", "main")
