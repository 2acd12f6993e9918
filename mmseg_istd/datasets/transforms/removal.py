"""Frames with a faint target or none, which the public data sets lack and cameras mostly see."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from numpy.typing import NDArray
from scipy import ndimage, signal

from mmseg_istd.components import Components
from mmseg_istd.datasets.transforms.photometric import log_uniform, normalized_frame
from mmseg_istd.datasets.transforms.preparing import NormalizeFrame

# A target's glow reaches this far beyond its mask.
_GLOW_PIXELS = 3


@TRANSFORMS.register_module()
class RandomTargetRemoval(BaseTransform):
    """Paint a frame's targets out, and normalise it again.

    With a target in every frame, a model learns that the brightest spot is one. Put this between
    ``NormalizeFrame`` and ``RandomTargetCrop``, which gets that spot as a false alarm to crop.

    Args:
        prob: Share of frames that lose their targets.
    """

    def __init__(self, prob: float = 0.1) -> None:
        self.prob = prob

    def transform(self, results: dict) -> dict:
        if "gt_seg_map" not in results or np.random.random() >= self.prob:
            return results
        is_target = results["gt_seg_map"] == 1
        results["img"] = remove_targets(results["img"], is_target)
        results["gt_seg_map"] = results["gt_seg_map"] * ~is_target
        image = NormalizeFrame()(results)["img"]
        spots = cv2.blur(image, (3, 3)) - cv2.blur(image, (11, 11))
        results["false_alarms"] = np.array([np.unravel_index(spots.argmax(), spots.shape)])
        return results


@TRANSFORMS.register_module()
class RandomTargetFade(BaseTransform):
    """Scale a frame's targets against their background, and normalise it again.

    They stay where they were seen. Pasted elsewhere, they would teach a model that any spot in any
    clutter is a target. Put this between ``NormalizeFrame`` and ``RandomTargetCrop``.

    Args:
        prob: Share of frames whose targets are scaled.
        gains: Range of the log-uniform factor.
    """

    def __init__(self, prob: float = 0.3, gains: tuple[float, float] = (0.35, 1.3)) -> None:
        self.prob, self.gains = prob, gains

    def transform(self, results: dict) -> dict:
        if "gt_seg_map" not in results or np.random.random() >= self.prob:
            return results
        image = normalized_frame(results, self)
        background = remove_targets(image, results["gt_seg_map"] == 1)
        results["img"] = background + log_uniform(self.gains) * (image - background)
        return NormalizeFrame()(results)


def remove_targets(frame: NDArray[np.float32], mask: NDArray[np.bool_]) -> NDArray[np.float32]:
    """Fill each target and its glow from the pixels around it, the nearer ones counting more."""
    frame = frame.copy()
    for left, top, right, bottom in Components.of_mask(mask).boxes.tolist():
        margin = 3 * _GLOW_PIXELS
        window = np.s_[
            max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin
        ]
        hole = ndimage.binary_dilation(mask[window], np.ones((3, 3), bool), _GLOW_PIXELS)
        rim = ndimage.binary_dilation(hole, iterations=2) & ~hole
        if rim.any():
            rows, columns = (np.arange(1 - side, side) for side in hole.shape)
            weights = np.hypot(rows[:, None], columns).clip(1) ** -3
            # As a convolution, since a table of all pairs takes gigabytes for a large object.
            total, weight = (
                signal.fftconvolve(values.astype(np.float64), weights, "same")[hole]
                for values in (frame[window] * rim, rim)
            )
            frame[window][hole] = total / weight
    return frame
