"""Put figures and tables on a notebook's page, or from a script, in files."""

import csv
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from io import BytesIO
from itertools import zip_longest
from pathlib import Path
from xml.etree import ElementTree

from matplotlib.figure import Figure

from facelab._checks import check_choice
from facelab._printing import printable
from facelab.plots.canvas import rasterise

CSS_PIXELS_PER_INCH = 100
FRAME_QUALITY = 75  # of WebP, in explorers and movies
FileName = str | Path | None


def show(figure: Figure, alt: str, save: FileName = None) -> None:
    """Display a figure. `alt` describes it for readers who cannot see it.

    `save` names a file to write it to as well: .png, .pdf, .svg or .html.
    """
    html = image_tag(to_webp(figure, quality=88), alt, page_width(figure))
    publish(html, alt, save, dict.fromkeys((".png", ".pdf", ".svg"), figure.savefig))


def diagram(name: str, save: FileName = None) -> None:
    """Display one of the course's diagrams, such as "nmf". `save` names an .svg or .html file."""
    drawings = {path.name[:-4]: path for path in files(__package__).joinpath("diagrams").iterdir()}
    check_choice(name, "name", sorted(drawings))
    svg = drawings[name].read_bytes()
    root = ElementTree.fromstring(svg)
    alt, width = " ".join(root.findtext("{*}desc", "").split()), int(root.attrib["width"])
    html = image_tag(svg, alt, width, kind="svg+xml")
    publish(html, alt, save, {".svg": lambda path: path.write_bytes(svg)})


def table(
    header: Sequence[object], rows: Iterable[Iterable[object]], save: FileName = None
) -> None:
    """Display a table. Floats get four significant figures; format them yourself for others.

    `save` names a file to write it to as well: .csv, which keeps every digit, or .html.
    """
    cells = [list(row) for row in (header, *rows)]

    def write_csv(path: Path) -> None:
        # Without a byte order mark, Excel garbles Greek letters.
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file).writerows(cells)

    lines = [[_cell_text(cell) for cell in row] for row in cells]
    widths = [max(map(len, column)) for column in zip_longest(*lines, fillvalue="")]
    text = "\n".join(" | ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
    head = "".join(f'<th scope="col">{escape(cell)}</th>' for cell in lines[0])
    data = ("".join(f"<td>{escape(cell)}</td>" for cell in line) for line in lines[1:])
    body = "".join(f"<tr>{row}</tr>" for row in data)
    html = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    html = f'<div class="facelab-table mathjax_ignore">{html}</div>'
    publish(html, text, save, {".csv": write_csv})


def _cell_text(cell: object) -> str:
    number = cell.item() if getattr(cell, "ndim", None) == 0 and hasattr(cell, "item") else cell
    if isinstance(number, float):
        return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:.4g}"
    return str(cell)


def in_notebook() -> bool:
    """Whether HTML can be shown, which it cannot in a script or at IPython's terminal prompt."""
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell is not None and "text/html" in shell.display_formatter.active_types


def publish(
    html: str, text: str, save: FileName, writers: Mapping[str, Callable[[Path], object]]
) -> None:
    """Show `html`, or outside a notebook `text`. `writers` save the file types besides .html."""
    page = f'<!doctype html><meta charset="utf-8">{html}'
    writers = {**writers, ".html": lambda path: path.write_text(page, encoding="utf-8")}
    if save is not None:
        path = Path(save).expanduser()
        check_choice(path.suffix.lower(), "save's file type", writers)
        writers[path.suffix.lower()](path)
    if in_notebook():
        from IPython.display import display

        display({"text/html": html, "text/plain": text}, raw=True)
        return
    print(printable(text), flush=True)
    if save is None:
        print(f'To get this as a file, add save="name{next(iter(writers))}".', file=sys.stderr)


def to_webp(figure: Figure, quality: int) -> bytes:
    buffer = BytesIO()
    rasterise(figure).save(buffer, "webp", quality=quality, method=2)
    return buffer.getvalue()


def page_width(figure: Figure) -> int:
    return round(figure.get_figwidth() * CSS_PIXELS_PER_INCH)


def image_tag(data: bytes, alt: str, width: int, hidden: bool = False, kind: str = "webp") -> str:
    return (
        f'<img src="data:image/{kind};base64,{b64encode(data).decode()}" alt="{escape(alt)}" '
        f'width="{width}" style="max-width:100%;height:auto"{" hidden" * hidden}>'
    )
