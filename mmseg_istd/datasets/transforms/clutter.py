"""Drawn clutter, for the wires, masts and roofs that a few hundred frames seldom show."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from numpy.typing import NDArray

from mmseg_istd.datasets.transforms.photometric import log_uniform, normalized_frame

_LINE_SHARE = 0.65
_CLEARANCE = np.ones((9, 9), np.uint8)
# OpenCV draws between pixels from fixed-point coordinates.
_FRACTION_BITS = 4


@TRANSFORMS.register_module()
class RandomClutter(BaseTransform):
    """Add bent lines and blocks, whose ends and corners are as sharp as targets and are none.

    Each is longer than a target, and one that would come near a target is left out. Put this after
    ``RandomTargetCrop``.

    Args:
        prob: Share of frames that get clutter.
        max_count: The number of shapes is uniform from 1 to this.
        contrast: Range of a shape's log-uniform contrast, in ``NormalizeFrame``'s unit.
    """

    def __init__(
        self, prob: float = 0.4, max_count: int = 3, contrast: tuple[float, float] = (0.3, 5.0)
    ) -> None:
        self.prob, self.max_count, self.contrast = prob, max_count, contrast

    def transform(self, results: dict) -> dict:
        if "gt_seg_map" not in results or np.random.random() >= self.prob:
            return results
        image = normalized_frame(results, self)
        near_target = cv2.dilate((results["gt_seg_map"] == 1).view(np.uint8), _CLEARANCE) > 0
        for _ in range(np.random.randint(1, self.max_count + 1)):
            shape = _draw_shape(*image.shape)
            if not shape[near_target].any():
                soft = cv2.GaussianBlur(
                    shape / np.float32(255), (0, 0), np.random.uniform(0.4, 1.3)
                )
                sign = 1 if np.random.random() < 0.75 else -1
                image = image + sign * log_uniform(self.contrast) * soft
        results["img"] = image
        return results


def _draw_shape(height: int, width: int) -> NDArray[np.uint8]:
    canvas = np.zeros((height, width), np.uint8)
    start = np.random.random(2) * (width, height)
    if np.random.random() < _LINE_SHARE:
        count = np.random.randint(1, 4)
        headings = np.random.uniform(0, 2 * np.pi) + np.random.normal(0, 0.8, count).cumsum()
        legs = np.c_[np.cos(headings), np.sin(headings)] * np.random.uniform(25, 70, (count, 1))
        points = _fixed_point(np.vstack([start, legs]).cumsum(0))
        thickness = np.random.randint(1, 5)
        cv2.polylines(canvas, [points], False, (255,), thickness, cv2.LINE_AA, _FRACTION_BITS)
    else:
        sides = np.random.uniform((12, 35), (80, 100))
        corners = cv2.boxPoints((start.tolist(), sides.tolist(), np.random.uniform(0, 180)))
        cv2.fillPoly(canvas, [_fixed_point(corners)], (255,), cv2.LINE_AA, _FRACTION_BITS)
    return canvas


def _fixed_point(points: NDArray) -> NDArray[np.int32]:
    return (points * 2**_FRACTION_BITS).astype(np.int32)
