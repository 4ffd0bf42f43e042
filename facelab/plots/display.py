"""Put figures and tables on a notebook's page, or from a script, in files."""

import csv
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping, Sequence
from html import escape
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from matplotlib.figure import Figure

from facelab._checks import check_choice
from facelab._messages import in_columns, ipython_shell, printable
from facelab.plots.canvas import rasterise

CSS_PIXELS_PER_INCH = 100
FRAME_QUALITY = 75  # of WebP, in explorers and movies
FileName = str | Path | None


def show(figure: Figure, alt: str = "", save: FileName = None) -> None:
    """Display a figure. On a page, give `alt`, which describes it for readers who cannot see it.

    `save` names a file to write it to as well: .png, .pdf, .svg or .html.
    """
    html = image_tag(to_webp(figure, quality=88), alt, page_width(figure))
    publish(html, alt, save, dict.fromkeys((".png", ".pdf", ".svg"), figure.savefig))


def diagram(name: str, save: FileName = None) -> None:
    """Display one of the course's diagrams, such as "nmf". `save` names an .svg or .html file."""
    folder = files(__package__).joinpath("diagrams")
    drawings = {path.name.removesuffix(".svg"): path for path in folder.iterdir()}
    check_choice(name, "name", sorted(drawings))
    svg = drawings[name].read_bytes()
    root = ElementTree.fromstring(svg)
    alt = " ".join(root.findtext("{*}desc", "").split())
    html = image_tag(svg, alt, int(root.attrib["width"]), kind="svg+xml")
    publish(html, alt, save, {".svg": lambda path: path.write_bytes(svg)})


def table(
    header: Sequence[object], rows: Iterable[Iterable[object]], save: FileName = None
) -> None:
    """Display a table. Floats are rounded, but keep at least four significant figures.

    Args:
        header: The columns' names.
        rows: A list of cells for each row, or a matrix, or a pandas DataFrame. To show a
            DataFrame's index too, call its `reset_index` first.
        save: A file to write it to as well: .csv, which keeps every digit, or .html.
    """
    cells = _as_cells(header, rows)

    def write_csv(path: Path) -> None:
        # Without a byte order mark, Excel garbles Greek letters.
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file).writerows(cells)

    texts = [[_cell_text(cell) for cell in row] for row in cells]
    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in texts[0])
    body = ""
    for row in texts[1:]:
        body += "<tr>" + "".join(f"<td>{escape(text)}</td>" for text in row) + "</tr>"
    html = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    html = f'<div class="facelab-table mathjax_ignore">{html}</div>'
    publish(html, in_columns(texts, gap=" | "), save, {".csv": write_csv})


def _as_cells(header: Sequence[object], rows: Any) -> list[list[object]]:
    if hasattr(rows, "itertuples"):  # Looping over a DataFrame would give its columns' names.
        rows = rows.itertuples(index=False)
    cells = []
    for row in header, *rows:
        if isinstance(row, str | Mapping) or not isinstance(row, Iterable):
            raise TypeError(
                f"The header and each row must be a list of cells, not {row!r}. "
                "For a dict of names and values, pass its items()."
            )
        cells.append(list(row))
    return cells


def _cell_text(cell: Any) -> str:
    is_numpy_number = getattr(cell, "ndim", None) == 0 and hasattr(cell, "item")
    number = cell.item() if is_numpy_number else cell
    if not isinstance(number, float):
        return str(cell)
    return f"{number:,.0f}" if 1e3 <= abs(number) < 1e9 else f"{number:.4g}"


def in_notebook() -> bool:
    """Whether HTML can be shown, which it cannot in a script or at IPython's terminal prompt."""
    shell = ipython_shell()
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
    if text:
        print(printable(text), flush=True)
    if save is None:
        usual_suffix = next(iter(writers))
        print(f'To get this as a file, add save="name{usual_suffix}".', file=sys.stderr)


def to_webp(figure: Figure, quality: int) -> bytes:
    buffer = BytesIO()
    rasterise(figure).save(buffer, "webp", quality=quality, method=2)
    return buffer.getvalue()


def page_width(figure: Figure) -> int:
    return round(figure.get_figwidth() * CSS_PIXELS_PER_INCH)


def image_tag(data: bytes, alt: str, width: int, hidden: bool = False, kind: str = "webp") -> str:
    source = f"data:image/{kind};base64,{b64encode(data).decode()}"
    visibility = " hidden" if hidden else ""
    return (
        f'<img src="{source}" alt="{escape(alt)}" width="{width}" '
        f'style="max-width:100%;height:auto"{visibility}>'
    )
