"""Finding targets in frames with a trained model."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image

from mmseg_istd.apis.runtimes import OnnxRuntime, TorchRuntime
from mmseg_istd.components import Components
from mmseg_istd.engine.checkpoints import resolve_checkpoint
from mmseg_istd.engine.weights import DEFAULT_MODEL
from mmseg_istd.errors import InputError, require_threshold
from mmseg_istd.evaluation.contrast import signal_to_clutter
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.frames import FrameFile, is_stack, require_size
from mmseg_istd.io.images import drop_alpha

Frame = NDArray | PathLike


@dataclass(frozen=True)
class Target:
    """One detection, in pixels from the frame's top left.

    Attributes:
        x: Column of the centroid.
        y: Row of the centroid.
        box: Left, top, right and bottom; the last two are one past the target.
        area: Number of pixels.
        score: Highest probability among them.
        scr: Local signal-to-clutter ratio.
    """

    x: float
    y: float
    box: tuple[int, int, int, int]
    area: int
    score: float
    scr: float


@dataclass(frozen=True)
class Detection:
    """The ``(H, W)`` maps of one frame, and its targets in raster order."""

    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    targets: list[Target]


class Detector:
    """Run a trained model on frames of any depth and size. Several threads may share one.

    Args:
        model: The name of released weights; a checkpoint from ``tools/train.py`` or its work
            directory; or a file from ``mmseg-istd export``. None needs a config.
        threshold: A pixel is a target above this probability.
        min_area: Targets of fewer pixels are dropped, from the mask too.
        device: Where to run; by default the GPU if there is one.
        tile_size: A frame of more pixels than this squared runs in tiles, with the same result.

    Example:
        >>> detector = Detector()
        >>> [(target.x, target.y) for target in detector("frame.png").targets]  # doctest: +SKIP
    """

    def __init__(
        self,
        model: PathLike = DEFAULT_MODEL,
        *,
        threshold: float = 0.5,
        min_area: int = 1,
        device: str | torch.device | None = None,
        tile_size: int = 1536,
    ) -> None:
        require_threshold(threshold)
        if min_area < 1:
            raise InputError(f"min_area must be 1 or more, got {min_area}")
        self.threshold, self.min_area = threshold, min_area
        self.path = resolve_checkpoint(model)
        self.runtime = (
            OnnxRuntime(self.path, device)
            if self.path.suffix.lower() == ".onnx"
            else TorchRuntime(self.path, device, tile_size)
        )
        self.model = self.runtime.model

    @overload
    def __call__(self, frame: PathLike) -> Detection: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, frame: Sequence[Frame]) -> list[Detection]: ...
    @overload
    def __call__(self, frame: NDArray) -> Any: ...
    def __call__(self, frame: Any) -> Detection | list[Detection]:
        """Detect in an image file, or in an ``(H, W)`` or ``(H, W, C)`` array.

        A batch gives a list: a list of such frames, or an ``(N, H, W)`` or ``(N, H, W, C)`` array.
        """
        if isinstance(frame, list | tuple):
            is_batch = not frame or _is_path(frame[0]) or np.ndim(frame[0]) > 1
        else:
            is_batch = not _is_path(frame) and is_stack(np.asarray(frame))
        return list(self.stream(frame)) if is_batch else self.detect(frame)

    def stream(self, frames: PathLike | Iterable[Frame]) -> Iterator[Detection]:
        """Detect in one frame at a time, of a video, a stack file or any iterable."""
        return map(
            self.detect, FrameFile(frames) if isinstance(frames, str | os.PathLike) else frames
        )

    def detect(self, frame: Frame) -> Detection:
        """Detect in exactly one frame."""
        image = _as_array(frame)
        colours = drop_alpha(image)
        require_size(colours.shape)
        probability = self.runtime(image)
        mask = cut(probability, self.threshold, self.min_area)
        return Detection(mask, probability, _targets(colours, mask, probability))


def cut(probability: NDArray[np.float32], threshold: float, min_area: int) -> NDArray[np.bool_]:
    """Return the pixels above a threshold, less the components that are too small."""
    mask = probability > threshold
    if min_area > 1:
        found = Components.of_mask(mask)
        mask[found.rows, found.columns] = found.areas[found.labels] >= min_area
    return mask


def _is_path(frame: Any) -> bool:
    return isinstance(frame, str | os.PathLike)


def _as_array(frame: Any) -> NDArray:
    if isinstance(frame, Image.Image) and frame.mode in ("P", "PA", "LA"):
        return np.asarray(frame.convert("RGB"))
    if np.ma.is_masked(frame):
        return frame.astype(np.float32).filled(np.nan)
    if not _is_path(frame):
        return np.asarray(frame)
    frames = FrameFile(frame)
    if frames.is_sequence:
        raise InputError(f"{frame} holds several frames; use Detector.stream")
    return next(iter(frames))


def _targets(
    frame: NDArray, mask: NDArray[np.bool_], probability: NDArray[np.float32]
) -> list[Target]:
    found = Components.of_mask(mask)
    scores = found.maximum(probability[found.rows, found.columns])
    columns = found.centroids, found.boxes, found.areas, scores, signal_to_clutter(frame, found)
    return [
        Target(x, y, tuple(box), *rest)
        for (y, x), box, *rest in zip(*(column.tolist() for column in columns), strict=True)
    ]
