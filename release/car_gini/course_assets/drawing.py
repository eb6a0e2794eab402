"""Figures with alt text, on a white ground that reads in light and dark themes alike."""

import base64
import html
import io
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, SKY = "#0072B2", "#E69F00", "#009E73", "#56B4E9"


def is_grading() -> bool:
    return "NBGRADER_EXECUTION" in os.environ


@dataclass
class Picture:
    figure: Figure
    alt: str

    def save(self, path: str | Path) -> None:
        self.figure.savefig(path, dpi=200, facecolor="white")

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=96, facecolor="white", pil_kwargs={"compress_level": 2})
        return with_alt_text("image/png", buffer.getvalue(), self.alt)


def with_alt_text(kind: str, image: bytes, alt: str) -> dict[str, str]:
    """The image in each form that a viewer may want. JupyterLab gives a bare image no alt text."""
    data = base64.b64encode(image).decode()
    tag = f'<img alt="{html.escape(alt)}" style="max-width:100%" src="data:{kind};base64,{data}">'
    return {"text/html": tag, kind: data, "text/plain": alt}


def canvas(title: str, height: float = 3.4, left: float = 0.1) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(7.6, height))
    return figure, panel(figure, title, left, 0.97 - left)


def panel(figure: Figure, title: str, left: float, width: float) -> Axes:
    """Everything has a fixed place, because automatic layout takes as long as the drawing."""
    height, top = figure.get_figheight(), 0.4 + 0.2 * title.count("\n")
    axes = figure.add_axes((left, 0.55 / height, width, 1 - (0.55 + top) / height))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title, loc="left", y=1.0, fontsize=12)
    axes.xaxis.set_label_coords(0.5, -0.3 / (height - 0.55 - top))
    axes.yaxis.set_label_coords(-0.06, 0.5)
    axes.locator_params(nbins=6)
    return axes


def bars(table: pd.DataFrame | pd.Series, title: str, metric: str) -> Picture:
    table = pd.DataFrame(table)
    rows, columns = table.shape
    longest = max(len(str(label)) for label in table.index)
    figure, axes = canvas(title, 1.2 + rows * (0.1 + 0.1 * columns), left=0.04 + 0.0105 * longest)
    return Picture(figure, f"Bar chart: {title}. {draw_bars(axes, table, metric)}")


def draw_bars(axes: Axes, table: pd.DataFrame, metric: str, spread: Any = None) -> str:
    """Horizontal bars, sorted by the first column, with a colour and hatch per column. Returns them in words."""
    rows, columns = table.shape
    order = np.argsort(table.iloc[:, 0].to_numpy(), kind="stable")
    # One artist for all the bars, and plain text for their names: barh and ticks are much slower.
    for index, (label, values) in enumerate(table.items()):
        tops, thickness = np.arange(rows) + 0.4 - 0.8 * index / columns, 0.8 / columns
        corners = [
            [(0, top), (length, top), (length, top - thickness), (0, top - thickness)]
            for top, length in zip(tops, values.to_numpy()[order], strict=True)
        ]
        colour, hatch = (BLUE if spread is None else SKY, ORANGE, GREEN)[index], (None, "///", "..")[index]
        axes.add_collection(
            PolyCollection(corners, label=label, facecolor=colour, hatch=hatch, edgecolor="white", linewidth=0)
        )
    if spread is not None:
        means, whiskers = table.iloc[:, 0].to_numpy()[order], np.asarray(spread)[order]
        axes.hlines(range(rows), means - whiskers, means + whiskers, color="black")
    for row, name in enumerate(table.index[order]):
        axes.text(-0.015, row, name, ha="right", va="center_baseline", transform=axes.get_yaxis_transform())
    axes.yaxis.set_visible(False)
    axes.spines["left"].set_visible(False)
    axes.autoscale_view()
    axes.set(xlabel=metric, ylim=(-0.6, rows - 0.4))
    axes.axvline(0, color="black", linewidth=0.8)
    if columns > 1:
        axes.legend(loc="lower right", frameon=False)
    return f"Axis: {metric}. Largest first: {', '.join(map(str, table.index[order[::-1][:3]]))}."


def explore(view: Callable[..., Picture], **controls: Any) -> None:
    """Show `view` under ipywidgets controls. A tuple gives a slider, a list a menu, a bool a checkbox."""
    if is_grading():
        return
    import ipywidgets

    widgets = ipywidgets.interactive(view, **controls).kwargs_widgets
    image = ipywidgets.HTML()

    def redraw(_: Any = None) -> None:
        image.value = view(*(widget.value for widget in widgets))._repr_mimebundle_()["text/html"]

    for widget in widgets:
        # `interactive` only builds the controls; its own output area would flicker on each redraw.
        widget.unobserve_all("value")
        widget.observe(redraw, "value")
        widget.description = widget.description.replace("_", " ")
        widget.style.description_width = "12em"
        widget.layout.width = "32em"
        widget.continuous_update = False
    redraw()
    display(ipywidgets.VBox([*widgets, image]))
