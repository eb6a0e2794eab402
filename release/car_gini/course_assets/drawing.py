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
    """Fixed margins, because automatic layout draws every figure twice."""
    figure = Figure(figsize=(7.6, height))
    axes = figure.add_axes((left, 0.55 / height, 0.97 - left, 1 - 0.95 / height))
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(title, loc="left", y=1.0, fontsize=12)
    return figure, axes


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
    for index, (label, values) in enumerate(table.items()):
        axes.barh(
            np.arange(rows) + 0.8 * ((columns - 1) / 2 - index) / columns,
            values.to_numpy()[order],
            height=0.8 / columns,
            xerr=None if spread is None else np.asarray(spread)[order],
            label=label,
            color=(BLUE if spread is None else SKY, ORANGE, GREEN)[index],
            hatch=("", "///", "..")[index],
            edgecolor="white",
            linewidth=0,
        )
    axes.set_yticks(range(rows), table.index[order])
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
