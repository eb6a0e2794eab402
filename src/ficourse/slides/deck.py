"""Turn a talk's Markdown into slides.

A line of three dashes starts the next slide. A code block marked `python figure` is replaced by its output.
"""

import html
import re
from dataclasses import dataclass
from pathlib import Path

import jinja2
import mistune
from latex2mathml.converter import convert as to_mathml

FIGURE_BLOCK = re.compile(r"(?ms)^```python figure[ \t]*\n(.*?)^```[ \t]*$")


@dataclass
class Slide:
    text: str
    figure_code: str


def read_slides(talk: str) -> list[Slide]:
    parts = re.split(r"(?m)^---[ \t]*$", talk)
    return [Slide(FIGURE_BLOCK.sub("", part), "".join(FIGURE_BLOCK.findall(part))) for part in parts if part.strip()]


class _WithMathML(mistune.HTMLRenderer):
    """Browsers draw MathML themselves, so the page needs no script for formulas."""

    def inline_math(self, text: str) -> str:
        return to_mathml(text)

    def block_math(self, text: str) -> str:
        return to_mathml(text, display="block")


def deck_html(slides: list[Slide], figures: list[str]) -> str:
    """`figures` has the HTML of each slide's figure, or an empty text."""
    to_html = mistune.create_markdown(renderer=_WithMathML(), plugins=["table", "math"])
    texts = [str(to_html(slide.text)) for slide in slides]
    first_heading = re.search(r"(?m)^#+ (.*)", slides[0].text)
    template = jinja2.Template(Path(__file__).with_name("deck.html").read_text(encoding="utf-8"))
    return template.render(
        title=html.escape(first_heading[1] if first_heading else "Slides"),
        slides=list(zip(texts, figures, strict=True)),
    )
