"""`facelab book --figures`: each chapter's figures and movies as files, with their captions."""

import json
import re
from base64 import b64decode
from io import BytesIO
from pathlib import Path

from PIL import Image

PICTURE = re.compile(r'<img src="data:image/([\w+]+);base64,([^"]+)"[^>]*?( hidden)?>')
CAPTION = re.compile(r"\*\*Figure (\d+)\.\*\* .*")


def figure_files(chapter: Path) -> dict[str, bytes]:
    """From a chapter that has been run. A caption belongs to the last cell that drew something."""
    files, captions, pictures = {}, [], list[tuple[str, str]]()
    for cell in json.loads(chapter.read_bytes())["cells"]:
        html = "".join(
            "".join(o.get("data", {}).get("text/html", "")) for o in cell.get("outputs", [])
        )
        pictures = [
            (kind, data) for kind, data, hidden in PICTURE.findall(html) if not hidden
        ] or pictures
        if cell["cell_type"] == "markdown" and (caption := CAPTION.search("".join(cell["source"]))):
            for letter, (kind, data) in zip("abcdefgh", pictures, strict=False):
                suffix, content = _for_slides(kind, b64decode(data))
                part = letter if len(pictures) > 1 else ""
                name = f"figure_{int(caption[1]):02}{part}.{suffix}"
                files[f"{chapter.stem}/{name}"] = content
                captions.append(f"![]({name})")
            captions.append(caption[0])
            pictures = []
    return files | {f"{chapter.stem}/captions.md": "\n\n".join(captions).encode()} if files else {}


def _for_slides(kind: str, data: bytes) -> tuple[str, bytes]:
    """Slide programs take SVG, PNG and GIF more readily than WebP."""
    if kind == "svg+xml":
        return "svg", data
    image = Image.open(BytesIO(data))
    suffix = "gif" if getattr(image, "is_animated", False) else "png"
    image.save(buffer := BytesIO(), suffix, save_all=suffix == "gif")
    return suffix, buffer.getvalue()
