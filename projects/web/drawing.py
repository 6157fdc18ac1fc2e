"""Draws a chart's figures as SVG, in the site's colours."""

import io
import threading
import warnings
from itertools import cycle
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

LIGHT = {
    "text": "#555d6e",
    "grid": "#e3e6ec",
    "muted": "#8b93a3",
    "series": ["#4338ca", "#0f8a6d", "#c2570c", "#b0308f"],
}
DARK = {
    "text": "#a5adbd",
    "grid": "#2b303c",
    "muted": "#7c8596",
    "series": ["#a5b0ff", "#4fd1ad", "#f5a462", "#ee8fd6"],
}

# Matplotlib's settings are global.
_drawing = threading.Lock()
# Text stays text in the SVG, and the browser's fonts draw it.
warnings.filterwarnings("ignore", "Glyph .* missing from font")


def draw(figures: dict[str, Any], *, dark: bool = False, narrow: bool = False) -> bytes:
    theme: dict[str, Any] = DARK if dark else LIGHT
    rows = sum(len(series["x"]) for series in figures["series"])
    height = 0.8 + 0.32 * rows if figures["kind"] == "intervals" else 2.9
    with _drawing, matplotlib.rc_context(_style(theme)):
        figure = Figure(figsize=(3.7 if narrow else 6.4, height), layout="constrained")
        axes = figure.add_subplot()
        colours = cycle(theme["series"])
        for series in figures["series"]:
            y, low, high = (np.array(series[part], dtype=float) for part in ("y", "low", "high"))
            colour = theme["muted"] if series["muted"] else next(colours)
            PAINTERS[figures["kind"]](axes, series, y, low, high, colour)
        _finish(axes, figures)
        image = io.BytesIO()
        figure.savefig(image, format="svg", transparent=True, metadata={"Date": None, "Creator": None})
    return image.getvalue().replace(b"'DejaVu Sans'", b"system-ui, sans-serif")


def _style(theme: dict[str, Any]) -> dict[Any, Any]:
    return {
        "svg.fonttype": "none",
        "font.family": "DejaVu Sans",
        "font.size": 9.5,
        "text.parse_math": False,
        "axes.axisbelow": True,
        "legend.frameon": False,
        **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], theme["text"]),
        **dict.fromkeys(["grid.color", "axes.edgecolor"], theme["grid"]),
        **dict.fromkeys(["axes.spines.top", "axes.spines.right", "axes.spines.left"], False),
        **dict.fromkeys(["xtick.major.size", "ytick.major.size", "xtick.minor.size"], 0),
    }


def _line(axes: Axes, series: dict[str, Any], y: Any, low: Any, high: Any, colour: str) -> None:
    marker = "o" if len(y) <= 25 and not series["muted"] else ""
    axes.plot(
        series["x"],
        y,
        "--" if series["muted"] else "-",
        marker=marker,
        ms=4,
        color=colour,
        label=series["name"],
    )
    if len(low):
        axes.fill_between(series["x"], low, high, color=colour, alpha=0.14, linewidth=0)


def _columns(axes: Axes, series: dict[str, Any], y: Any, low: Any, high: Any, colour: str) -> None:
    x = series["x"]
    step = np.diff(sorted(x)).min() if len(x) > 1 and not isinstance(x[0], str) else 1
    axes.bar(x, y, width=0.85 * step, color=colour, label=series["name"])


def _intervals(axes: Axes, series: dict[str, Any], y: Any, low: Any, high: Any, colour: str) -> None:
    labels = [label.get_text() for label in axes.get_yticklabels()] if axes.lines else []
    rows = np.arange(len(y)) + len(labels)
    if len(low):
        axes.hlines(rows, low, high, color=colour, alpha=0.45, linewidth=5, capstyle="round")
    axes.plot(y, rows, "o", color=colour)
    labels += series["x"]
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.4, -0.6)


def _finish(axes: Axes, figures: dict[str, Any]) -> None:
    axes.set(xlabel=figures["x_label"], ylabel=figures["y_label"])
    axes.grid(axis="x" if figures["kind"] == "intervals" else "y")
    if figures["kind"] == "intervals":
        return
    x = [value for series in figures["series"] for value in series["x"]]
    if figures["log_x"]:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    elif all(isinstance(value, float) and value.is_integer() for value in x):
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    if len(figures["series"]) > 1:
        axes.figure.legend(loc="outside upper left", ncols=2)


PAINTERS = {"line": _line, "columns": _columns, "intervals": _intervals}
