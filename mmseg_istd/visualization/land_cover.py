"""Pictures of a classified scene. Pixels without data stay blank."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from mmseg_istd.io.files import PathLike, atomic_path

_MAP_INCHES, _PANEL_INCHES, _DPI = 10, 4, 150


def class_colours(count: int) -> np.ndarray:
    """``(count, 3)`` RGB in ``[0, 1]``."""
    if count > 20:
        return matplotlib.colormaps["turbo"](np.linspace(0, 1, count))[:, :3]
    strong_then_pale = np.r_[0:20:2, 1:20:2]
    return matplotlib.colormaps["tab20"](strong_then_pale[:count])[:, :3]


def save_class_map(path: PathLike, classes: np.ndarray, names: Sequence[str]) -> None:
    """Draw ``(H, W)`` class indices, negative for no data, with a legend."""
    with _figure(path, classes.shape, _MAP_INCHES) as axes:
        _draw_classes(axes[0, 0], classes, names, legend=True)


def save_confidence_map(path: PathLike, confidence: np.ndarray) -> None:
    with _figure(path, confidence.shape, _MAP_INCHES) as axes:
        image = axes[0, 0].imshow(confidence, vmin=0, vmax=1, interpolation="nearest")
        bar = axes[0, 0].inset_axes((1.02, 0, 0.03, 1))
        axes[0, 0].figure.colorbar(image, cax=bar, label="Probability of the chosen class")


def save_stage_panel(
    path: PathLike,
    stages: Mapping[str, Mapping[str, np.ndarray]],
    classes: np.ndarray,
    names: Sequence[str],
) -> None:
    """Draw a column for each modality: its ``(H, W)`` map after each stage, then the classes."""
    grid = len(next(iter(stages.values()))) + 1, len(stages)
    with _figure(path, classes.shape, _PANEL_INCHES, grid) as axes:
        for column, (modality, maps) in zip(axes.T, stages.items(), strict=True):
            for panel, (stage, image) in zip(column, maps.items(), strict=False):
                panel.imshow(np.ma.masked_where(classes < 0, image), cmap="gray")
                panel.set_title(f"{modality}: {stage}", fontsize=9)
        _draw_classes(axes[-1, 0], classes, names, legend=False)
        axes[-1, 0].set_title("classes", fontsize=9)


def _draw_classes(axes: Axes, classes: np.ndarray, names: Sequence[str], *, legend: bool) -> None:
    colours = class_colours(len(names))
    axes.imshow(
        np.ma.masked_less(classes, 0),
        cmap=ListedColormap(colours),
        vmin=-0.5,
        vmax=len(names) - 0.5,
        interpolation="nearest",
    )
    if legend:
        handles = [Patch(color=tuple(colour)) for colour in colours]
        axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)


@contextmanager
def _figure(
    path: PathLike, shape: Sequence[int], inches: float, grid: tuple[int, int] = (1, 1)
) -> Iterator[np.ndarray]:
    """Yield bare axes whose longer side has the given length, and save them afterwards."""
    height, width = (max(inches * side / max(shape), 1) for side in shape)
    # Names come from users, and a pair of dollar signs in one is not a formula.
    with matplotlib.rc_context({"text.parse_math": False}):
        figure = Figure((width * grid[1], (height + 0.4) * grid[0]), _DPI)
        axes = figure.subplots(*grid, squeeze=False, gridspec_kw={"wspace": 0.04})
        for panel in axes.flat:
            panel.set_axis_off()
        yield axes
        with atomic_path(path) as partial:
            figure.savefig(partial, bbox_inches="tight")
