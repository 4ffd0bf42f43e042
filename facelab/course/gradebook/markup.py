"""Students' Markdown and mathematics, as HTML that can do nothing but be read."""

import re
from html import escape
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

TEXT = (
    "p br hr em strong s code pre blockquote ul ol li h1 h2 h3 h4 h5 h6 table thead tbody tr th td"
)
MATHS = (
    "math mrow mi mn mo mtext mspace mfrac msqrt mroot msub msup msubsup munder mover munderover"
)
SIMPLE_TAGS = ("b", "br", "code", "em", "i", "strong", "sub", "sup", "u")
SIMPLE_TAG = re.compile(rf"</?({'|'.join(SIMPLE_TAGS)}) */?>", re.IGNORECASE)
TAGS = {*TEXT.split(), *MATHS.split(), *SIMPLE_TAGS, "a", "mtable", "mtr", "mtd", "mstyle"}
ATTRIBUTES = {"*": {"display", "mathvariant", "stretchy", "accent", "start"}, "a": {"href"}}


def _maths(latex: str, options: dict[str, Any]) -> str:
    try:
        # It knows `align*` but not `aligned`.
        latex = latex.replace("{aligned}", "{align*}")
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # Faulty LaTeX fails in many ways, and is shown as it was typed.
        return f"<code>{escape(latex)}</code>"


def _html(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    """Any other tag is shown as it was typed. Dropping it could hide part of an answer."""
    tag = tokens[index].content
    return tag if SIMPLE_TAG.fullmatch(tag) else escape(tag)


def _picture(renderer: Any, tokens: list[Token], index: int, *_: Any) -> str:
    """A picture that is not in the notebook is not fetched."""
    return escape(f"(picture at {tokens[index].attrGet('src')})")


PARSER = MarkdownIt("js-default", {"breaks": True, "html": True})
PARSER.disable(["html_block", "reference"])
PARSER.validateLink = lambda url: url.startswith(("http://", "https://"))  # type: ignore[method-assign]
PARSER.add_render_rule("html_inline", _html)
PARSER.add_render_rule("image", _picture)
PARSER.use(dollarmath_plugin, double_inline=True, renderer=_maths)
PARSER.use(amsmath_plugin, renderer=lambda latex: _maths(latex, {"display_mode": True}))


def markup(text: str) -> Markup:
    html = PARSER.render(text.encode(errors="replace").decode())
    return Markup(nh3.clean(html, tags=TAGS, attributes=ATTRIBUTES, url_schemes={"http", "https"}))
