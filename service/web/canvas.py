"""Matplotlib, set up to draw small SVG images in which text stays text."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import Formatter

from service.web.wording import number

INK, MUTED, LINE, ACCENT = "#1b2430", "#566170", "#e3e7ec", "#1a5fb4"
POINTS_IN_AN_INCH = 72
# Fixed margins, in points: a layout engine would draw everything twice.
LEFT, RIGHT, TOP, BOTTOM = 66, 14, 10, 44

_SETTINGS: dict[str, Any] = {
    "svg.fonttype": "none",  # The reader's browser sets the text, in whatever script, with its own fonts.
    "svg.hashsalt": "centroidal",  # The same model gives the same file.
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 12,
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "axes.axisbelow": True,
    "axes.edgecolor": "#aab3be",
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": LINE,
    "legend.frameon": False,
    "legend.fontsize": 11,
    "xtick.color": MUTED,
    "xtick.labelsize": 11,
    "xtick.major.size": 0,
    "xtick.major.pad": 6,
    "ytick.color": MUTED,
    "ytick.labelsize": 11,
    "ytick.major.size": 0,
}


@dataclass(frozen=True)
class Chart:
    source: str  # A data URL. In an `<img>`, an SVG can run nothing and needs no inline styles in the page.
    width: int
    height: int


def chart(draw: Callable[[Axes], None], width: int = 440, height: int = 270) -> Chart:
    """Changes Matplotlib's global settings while it runs, so only one thread may draw at a time."""
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(figsize=(width / POINTS_IN_AN_INCH, height / POINTS_IN_AN_INCH))
        axes = figure.add_axes((LEFT / width, BOTTOM / height, 1 - (LEFT + RIGHT) / width, 1 - (TOP + BOTTOM) / height))
        axes.locator_params(nbins=6)
        axes.xaxis.set_major_formatter(_ShortNumbers())
        axes.yaxis.set_major_formatter(_ShortNumbers())
        draw(axes)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return Chart(f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}", width, height)


class _ShortNumbers(Formatter):
    """Ticks such as 0.25, 1,500 and 2.5M, with as many digits as it takes to be exact."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self.format_ticks([x])[0]

    def format_ticks(self, values: list[float]) -> list[str]:
        largest = max(map(abs, values), default=0)
        units = [(1e9, "B"), (1e6, "M"), (1e3, "k")] if 1e4 <= largest < 1e12 else []
        unit, suffix = next(((unit, suffix) for unit, suffix in units if largest >= unit), (1, ""))
        noise = largest / unit * 1e-13
        ticks = [0 if abs(value / unit) <= noise else value / unit for value in values]
        exact = (d for d in range(3, 15) if all(abs(float(f"{tick:.{d}g}") - tick) <= noise for tick in ticks))
        digits = next(exact, 15)
        return [number(tick, digits) + suffix if tick else "0" for tick in ticks]
