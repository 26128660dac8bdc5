"""Charts of one size and style, as SVG whose text is left for the browser's fonts to draw."""

import io
import math
import re
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, Formatter, MaxNLocator

from runner._report.abridging import fitted, width
from runner._report.elements import Chart
from runner._store.record import ProblemRecord

# The first two are report.css's accent and recommendation. All differ for the colour-blind.
BLUE, GREEN, GREY, INK = "#2563a8", "#0b7a5b", "#98a2ae", "#46515e"
SERIES = (BLUE, "#d9822b", GREEN, "#b5508f", "#56b4e9", "#3b3b3b")
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 1, "linestyle": (0, (4, 3)), "zorder": 1.8}
LINE_ROOM = 56  # letters across a chart

# In points.
_WIDTH, _LETTER, _LEGEND_ROW, _ABOVE, _BELOW, _RIGHT = 340, 5.6, 14, 22, 36, 20

_STYLE: dict[Any, Any] = {
    **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.size": 9.5,
    "font.sans-serif": ["DejaVu Sans"],  # matplotlib's own, so the layout is the same everywhere
    "text.color": INK,
    "axes.edgecolor": GREY,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titley": 1.0,  # any fixed value saves measuring every tick
    "grid.color": "#e9edf1",
    "lines.linewidth": 1.6,
    "lines.markersize": 4.5,
    "lines.markeredgewidth": 0,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.labelspacing": 0.35,
    "legend.handletextpad": 0.3,
    "legend.columnspacing": 1.0,
}
_ONE_AT_A_TIME = threading.Lock()


@contextmanager
def house_style() -> Iterator[None]:
    """Charts are drawn within this. It sets aside the user's settings, and then restores them."""
    with _ONE_AT_A_TIME, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class _PlainNumbers(Formatter):
    """Ticks that say their whole value, as the layout has no place for an offset or a power."""

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:.6g}"

    def format_ticks(self, values: list[float]) -> list[str]:
        step = abs(values[1] - values[0]) if len(values) > 1 else 0
        if not 1e-6 < step < 1e8:
            return [self(value) for value in values]
        decimals = max(0, math.ceil(-math.log10(step) - 1e-6))
        return [f"{value:z,.{decimals}f}" for value in values]


class Plot:
    """Draw on `axes`, then call `chart`. Lengths are in points."""

    def __init__(self, x_label: str, y_label: str, height: float = 170) -> None:
        self._figure = Figure(dpi=72)
        self.axes: Axes = self._figure.add_axes((0, 0, 1, 1))
        self._x_label, self._y_label, self._height = x_label, y_label, height
        self._legend: list[tuple[Any, str]] = []
        for axis in (self.axes.xaxis, self.axes.yaxis):
            axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
            axis.set_major_formatter(_PlainNumbers())
            axis.set_label_coords(0, 0)  # the labels are figure text, which needs no measuring

    def line(self, x: Any, y: Any, label: str | None = None, **style: Any) -> None:
        (drawn,) = self.axes.plot(x, y, **style)
        if label is not None:
            self._legend.append((drawn, fitted(label, LINE_ROOM - 6)))

    def dots(self, x: Any, y: Any, label: str | None = None, **style: Any) -> None:
        self.line(x, y, label, marker="o", linestyle="none", **style)

    def whiskers(
        self, at: Sequence[float], low: Sequence[float], high: Sequence[float], **style: Any
    ) -> None:
        """Upright ranges. One line with gaps is far smaller in SVG than a line for each."""
        x = [end for place in at for end in (place, place, math.nan)]
        y = [end for pair in zip(low, high, strict=True) for end in (*pair, math.nan)]
        self.line(x, y, **style)

    def chart(self, problem: ProblemRecord, name: str, title: str, caption: str) -> Chart:
        file = f"charts/{problem.number}-{name}.svg"
        self._lay_out()
        matplotlib.rcParams["svg.hashsalt"] = file  # ids that repeat neither by chance nor by page
        drawn = io.StringIO()
        no_metadata = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        FigureCanvasSVG(self._figure).print_svg(drawn, metadata=no_metadata)
        return Chart(file, title, caption, _compact(drawn.getvalue()))

    def _lay_out(self) -> None:
        widest = max((width(label) for _, label in self._legend), default=0)
        columns = max(1, min(len(self._legend), (LINE_ROOM + 2) // (widest + 8)))
        legend = _LEGEND_ROW * math.ceil(len(self._legend) / columns)
        bottom = legend + _BELOW
        height = bottom + self._height + (_ABOVE if self._y_label else 4)
        _fix_ticks(self.axes.yaxis)
        left = max(_RIGHT, 10 + _LETTER * max(map(len, _tick_labels(self.axes.yaxis)), default=0))
        inner = _WIDTH - left - _RIGHT
        self._figure.set_size_inches(_WIDTH / 72, height / 72)
        self.axes.set_position(
            (left / _WIDTH, bottom / height, inner / _WIDTH, self._height / height)
        )
        _fix_ticks(self.axes.xaxis, room=inner)
        text, x_label = self._figure.text, fitted(self._x_label, LINE_ROOM - 8)
        text((left + inner / 2) / _WIDTH, (legend + 7) / height, x_label, ha="center")
        text(2 / _WIDTH, 1 - 11 / height, fitted(self._y_label, LINE_ROOM))
        if self._legend:
            # The space keeps matplotlib from hiding a label that starts with an underscore.
            labels = [f" {label}" for _, label in self._legend]
            lines = [line for line, _ in self._legend]
            self._figure.legend(
                lines, labels, loc="lower center", ncols=columns, borderaxespad=0, borderpad=0.1
            )


def _fix_ticks(axis: Any, room: float = math.inf) -> None:
    """As many as fit side by side in `room`, and none out of sight: ticks are slow to make."""
    locator = axis.get_major_locator()
    if isinstance(locator, MaxNLocator):
        each = _LETTER * (max(map(len, _tick_labels(axis))) + 4)
        locator.set_params(nbins=max(2, int(min(6, room / each))))
        low, high = axis.get_view_interval()
        axis.set_major_locator(FixedLocator([tick for tick in locator() if low <= tick <= high]))


def _tick_labels(axis: Any) -> list[str]:
    return list(axis.get_major_formatter().format_ticks(axis.get_majorticklocs()))


def _compact(svg: str) -> str:
    """Fit to be a file and to stand within a page. Text holds no `<`, so none of it matches."""
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])
    return re.sub(r"<path [^>]*>", lambda tag: _rounded(tag[0]), re.sub(r">\n\s*<", "><", svg))


def _rounded(path: str) -> str:
    return re.sub(r"(?<= )(-?\d+\.\d\d)\d+", r"\1", re.sub(r"\s+", " ", path))
