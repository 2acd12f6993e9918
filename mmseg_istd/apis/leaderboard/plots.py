"""A protocol's curves, as SVG."""

import io
import textwrap
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from mmseg_istd.apis.leaderboard.entry import Entry
from mmseg_istd.apis.leaderboard.infrared_tables import timed_on
from mmseg_istd.apis.leaderboard.table import one_line

# The Okabe-Ito palette, less its yellow. Colour and marker together tell 35 methods apart.
_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "os^Dv"
_STYLE: Any = {
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "mmseg-istd",
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "#e6e6e6",
}


def draw_plots(entries: list[Entry]) -> dict[str, bytes]:
    """Return SVG files by their captions. Times get a plot for each machine."""
    plots: dict[str, bytes] = {}
    with _plot(
        plots, "Pixel ROC", "False-positive rate, per million", "True-positive rate, %"
    ) as ax:
        for index, entry in enumerate(entries):
            roc = entry.record["curves"]["roc"]
            _line(ax, roc["FPR"], roc["TPR"], markevery=0.2, **_style(index, entry))
    with _plot(plots, "Pd against Fa, at thresholds 0.1 to 0.9", "Fa, per million", "Pd, %") as ax:
        for index, entry in enumerate(entries):
            curve = entry.record["curves"]["pd_fa"]
            _line(ax, curve["Fa"], curve["Pd"], **_style(index, entry))
    for machine in dict.fromkeys(filter(None, map(timed_on, entries))):
        with _plot(
            plots, f"IoU against time, at {machine}", "Milliseconds a frame", "IoU, %"
        ) as ax:
            for index, entry in enumerate(entries):
                if timed_on(entry) == machine:
                    time, style = entry.record["speed"]["milliseconds"], _style(index, entry)
                    ax.plot([time, time], entry.intervals["IoU"], color=style["color"])
                    _line(ax, [time], [entry.scores["IoU"]], linestyle="", **style)
    return plots


def _style(index: int, entry: Entry) -> dict[str, Any]:
    # The number keeps matplotlib from hiding a name that starts with an underscore.
    label = textwrap.fill(f"{index + 1}. {one_line(entry.label)}", 56, max_lines=2)
    colour, marker = _COLOURS[index % len(_COLOURS)], _MARKERS[index % len(_MARKERS)]
    return {"label": label, "color": colour, "marker": marker, "markersize": 4}


def _line(ax: Axes, x: list, y: list, **style: Any) -> None:
    ax.plot(np.array(x, float), np.array(y, float), linewidth=1.3, clip_on=False, **style)


@contextmanager
def _plot(plots: dict[str, bytes], caption: str, x_label: str, y_label: str) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(4.2, 3))
        ax = figure.add_subplot(xlabel=x_label, ylabel=y_label, ylim=(0, 100))
        # Logarithmic, but with room for a method without false alarms.
        ax.set_xscale("symlog", linthresh=1, linscale=0.4)
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        yield ax
        ax.set_xlim(0, max(10, 1.5 * np.nan_to_num(ax.dataLim.x1, neginf=0)))
        ax.legend(loc="upper left", bbox_to_anchor=(0, -0.18), frameon=False)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", bbox_inches="tight", metadata={"Date": None})
    plots[caption] = svg.getvalue()
