"""Finding targets in frames with a trained model."""

import math
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.dataset import Compose, pseudo_collate
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import DefaultScope
from mmseg.models import BaseSegmentor
from mmseg.registry import MODELS
from numpy.typing import NDArray

import mmseg_istd.plugin  # noqa: F401
from mmseg_istd.allocator import reuse_freed_memory
from mmseg_istd.components import Components
from mmseg_istd.engine.checkpoints import (
    load_weights,
    own_meta,
    read_checkpoint,
    resolve_checkpoint,
)
from mmseg_istd.errors import InputError, require_threshold
from mmseg_istd.evaluation.istd_metric import target_probability
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.images import read_image
from mmseg_istd.models import optimize_for_inference

# A frame runs whole, and memory grows with it.
MAX_PIXELS = 4096 * 4096

_LOADERS = ("LoadImageFromFile", "LoadAnnotations")


@dataclass(frozen=True)
class Target:
    """One detection, in pixels from the frame's top left.

    Attributes:
        x: Column of the centroid.
        y: Row of the centroid.
        box: Left, top, right and bottom; the last two are one past the target.
        area: Number of pixels.
        score: Highest probability among them.
    """

    x: float
    y: float
    box: tuple[int, int, int, int]
    area: int
    score: float


@dataclass(frozen=True)
class Detection:
    """The ``(H, W)`` maps of one frame, and its targets in raster order."""

    mask: NDArray[np.bool_]
    probability: NDArray[np.float32]
    targets: list[Target]


class Detector:
    """Run a trained model on frames of any depth, and any size up to ``MAX_PIXELS``.

    Args:
        model: A checkpoint from ``tools/train.py``, or its work directory. It holds the model's
            settings, so no config is needed.
        threshold: A pixel is a target above this probability.
        device: Where to run; by default the GPU if there is one.

    Example:
        >>> detector = Detector("work_dirs/demo")  # doctest: +SKIP
        >>> [(target.x, target.y) for target in detector("frame.png").targets]  # doctest: +SKIP
    """

    def __init__(
        self, model: PathLike, *, threshold: float = 0.5, device: str | torch.device | None = None
    ) -> None:
        require_threshold(threshold)
        self.threshold = threshold
        path = resolve_checkpoint(model)
        checkpoint = read_checkpoint(path)
        meta = own_meta(checkpoint)
        if not (meta.get("model") and meta.get("test_pipeline")):
            raise InputError(
                f"{path} does not describe a detector; train it with SafeCheckpointHook and a "
                "test_pipeline in its config, as the shipped configs do"
            )
        steps = [step for step in meta["test_pipeline"] if step["type"] not in _LOADERS]
        with DefaultScope.overwrite_default_scope("mmseg"):
            self._pipeline = Compose(_checked(steps, path))
            network = MODELS.build(_checked(meta["model"], path))
        load_weights(network, checkpoint, path)
        reuse_freed_memory()
        self.model: BaseSegmentor = optimize_for_inference(
            revert_sync_batchnorm(network).to(_usable(device))
        )

    def __call__(self, frame: NDArray | PathLike) -> Detection:
        """Detect in an image file, or in an ``(H, W)`` or ``(H, W, C)`` array."""
        image = read_image(frame) if isinstance(frame, str | os.PathLike) else np.asarray(frame)
        size = image.shape[:2]
        if math.prod(size) > MAX_PIXELS:
            raise InputError(f"a frame of shape {size} is over the limit of {MAX_PIXELS} pixels")
        sample = self._pipeline(dict(img=image, img_path=None, img_shape=size, ori_shape=size))
        with torch.inference_mode():
            (prediction,) = self.model.test_step(pseudo_collate([sample]))
        probability = target_probability(prediction.seg_logits.data)
        mask = probability > self.threshold
        return Detection(mask, probability, _targets(mask, probability))


def _usable(device: str | torch.device | None) -> torch.device:
    try:
        return torch.empty(
            0, device=device or ("cuda" if torch.cuda.is_available() else "cpu")
        ).device
    except (AssertionError, RuntimeError) as error:
        raise InputError(f"cannot run on device {device!r}: {str(error).splitlines()[0]}") from None


def _targets(mask: NDArray[np.bool_], probability: NDArray[np.float32]) -> list[Target]:
    found = Components.of_mask(mask)
    scores = found.maximum(probability[found.rows, found.columns])
    columns = (array.tolist() for array in (found.centroids, found.boxes, found.areas, scores))
    return [
        Target(x, y, tuple(box), area, score)
        for (y, x), box, area, score in zip(*columns, strict=True)
    ]


def _checked(settings: Any, path: PathLike) -> Any:
    """Return a checkpoint's settings with only registered types and nothing more to load.

    A registry would import and call any dotted name, which a downloaded file must not choose.
    """
    if isinstance(settings, list | tuple):
        return type(settings)(_checked(item, path) for item in settings)
    if not isinstance(settings, dict):
        return settings
    name = settings.get("type")
    if name is not None and ("." in name.removeprefix("mmseg.") or "_scope_" in settings):
        raise InputError(f"{path} asks for {name!r}, which is not one of MMSeg's registered parts")
    return ConfigDict(
        (key, _checked(value, path))
        for key, value in settings.items()
        if key not in ("init_cfg", "pretrained")
    )
