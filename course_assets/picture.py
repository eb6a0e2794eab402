"""A picture is a list of marks with alt text, on a white ground that reads in light and dark themes alike.

It is shown as SVG, which stays sharp on a projector and takes about a millisecond to write. That matters because the
grader draws every figure for every student. Matplotlib draws the same marks when a picture is saved to a file.
Places and sizes are in pixels, from the top left corner.
"""

import base64
import html
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

# Narrow, so that the text can still be read when a phone shrinks the picture.
WIDTH = 560
ENLARGEMENT = 1.2
INK = "#1a1a1a"


@dataclass
class Text:
    x: float
    y: float
    words: str
    align: Literal["left", "center", "right"] = "left"
    size: int = 15
    colour: str = INK
    weight: Literal["normal", "bold"] = "normal"

    def svg(self) -> str:
        anchor = {"left": "start", "center": "middle", "right": "end"}[self.align]
        return (
            f'<text x="{self.x:.1f}" y="{self.y:.1f}" dy=".35em" text-anchor="{anchor}" font-size="{self.size}" '
            f'fill="{self.colour}" font-weight="{self.weight}">{html.escape(self.words)}</text>'
        )

    def draw(self, axes: Any) -> None:
        # Matplotlib's own font is wider than the browser's.
        font = {"size": 0.85 * self.size, "color": self.colour, "weight": self.weight}
        axes.text(self.x, self.y, self.words, font, ha=self.align, va="center_baseline", parse_math=False)


@dataclass
class Line:
    xs: Sequence[float]
    ys: Sequence[float]
    colour: str = INK
    width: float = 1
    dashed: bool = False

    def svg(self) -> str:
        points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(self.xs, self.ys, strict=True))
        dashes = "7 4" if self.dashed else "none"
        return (
            f'<polyline points="{points}" fill="none" stroke="{self.colour}" stroke-width="{self.width}" '
            f'stroke-linejoin="round" stroke-dasharray="{dashes}"/>'
        )

    def draw(self, axes: Any) -> None:
        style = "--" if self.dashed else "-"
        axes.plot(self.xs, self.ys, style, color=self.colour, lw=self.width, solid_capstyle="butt")


@dataclass
class Box:
    left: float
    top: float
    width: float
    height: float
    colour: str

    def svg(self) -> str:
        return (
            f'<rect x="{self.left:.1f}" y="{self.top:.1f}" width="{self.width:.1f}" height="{self.height:.1f}" '
            f'fill="{self.colour}"/>'
        )

    def draw(self, axes: Any) -> None:
        axes.bar(self.left, self.height, self.width, self.top, align="edge", color=self.colour, zorder=2)


@dataclass
class Picture:
    alt: str
    height: float = 0
    marks: list[Text | Line | Box] = field(default_factory=list)

    def add(self, *marks: Text | Line | Box) -> None:
        self.marks.extend(marks)

    def add_row(self, height: float) -> float:
        """Make the picture taller, and return the middle of the new strip."""
        self.height += height
        return self.height - height / 2

    def svg(self) -> str:
        marks = [Box(0, 0, WIDTH, self.height, "white"), *self.marks]
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {self.height:.0f}" '
            f'width="{ENLARGEMENT * WIDTH:.0f}" height="{ENLARGEMENT * self.height:.0f}" '
            f'font-family="Helvetica, Arial, Liberation Sans, sans-serif">{"".join(mark.svg() for mark in marks)}</svg>'
        )

    def save(self, path: str | Path) -> None:
        """Write a PNG, a PDF or any other format that matplotlib knows, by the file's ending."""
        from matplotlib.figure import Figure

        points_per_inch = 72
        figure = Figure(figsize=(WIDTH / points_per_inch, self.height / points_per_inch))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(self.height, 0))
        axes.set_axis_off()
        for mark in self.marks:
            mark.draw(axes)
        figure.savefig(path, dpi=200, facecolor="white")

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        return with_alt_text(self.svg(), self.alt)


def with_alt_text(svg: str, alt: str) -> dict[str, str]:
    """The image in each form that a viewer may want. JupyterLab gives a bare image no alt text."""
    data = base64.b64encode(svg.encode()).decode()
    tag = f'<img alt="{html.escape(alt)}" style="max-width:100%" src="data:image/svg+xml;base64,{data}">'
    return {"text/html": tag, "image/svg+xml": svg, "text/plain": alt}
