"""A frame and the detector's response as 3-D surfaces, as infrared papers show them."""

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.visualization.overlay import to_grey

_MAX_CELLS = 96


def draw_surfaces(frame: NDArray, probability: NDArray[np.floating]) -> NDArray[np.uint8]:
    """Return a BGR picture of both surfaces, side by side."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    figure = Figure(figsize=(11, 4.8), dpi=100)
    figure.subplots_adjust(left=0, right=0.97, bottom=0.06, top=0.95, wspace=0.02)
    step = -(-max(probability.shape) // _MAX_CELLS)
    rows, columns = np.mgrid[: probability.shape[0] : step, : probability.shape[1] : step]
    panels = ("Frame", to_grey(frame), None), ("Target probability", probability, (0, 1))
    for number, (title, values, limits) in enumerate(panels, 1):
        axes = figure.add_subplot(1, 2, number, projection="3d")
        heights = _block_peaks(values, step)
        axes.plot_surface(columns, rows, heights, rstride=1, cstride=1, cmap="viridis", lw=0)
        axes.set(title=title, xlabel="x", ylabel="y", **({"zlim": limits} if limits else {}))
        axes.invert_yaxis()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return np.asarray(canvas.buffer_rgba())[..., 2::-1].copy()


def _block_peaks(values: NDArray, step: int) -> NDArray:
    """Shrink by maxima, since sampling or averaging would lose a target of a few pixels."""
    for axis in (0, 1):
        values = np.fmax.reduceat(values, np.arange(0, values.shape[axis], step), axis)
    return np.where(np.isfinite(values), values, np.nan)
