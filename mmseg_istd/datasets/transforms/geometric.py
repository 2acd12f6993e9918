"""Crops, flips and rotations that keep targets of a few pixels."""

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.datasets.transforms.photometric import log_uniform
from mmseg_istd.errors import InputError

_IGNORE = 255
# Just under half of 255, since interpolation rounds a small target's corners off.
_MIN_COVER = 120


@TRANSFORMS.register_module()
class RandomTargetCrop(BaseTransform):
    """Crop at native resolution, often around a target.

    A frame smaller than the crop is mirrored at its edges, and the added pixels are ignored.

    Args:
        crop_size: Side, or ``(height, width)``, of the result.
        target_prob: Share of crops placed to hold one target, chosen whatever its size. It lands
            anywhere in the crop, so that a model cannot learn to look at the centre.
        false_alarm_prob: Share of a frame's crops placed to hold one of its ``false_alarms``, if
            ``FalseAlarmMiningHook`` has found any. ``target_prob`` applies to the rest.
    """

    def __init__(
        self,
        crop_size: int | tuple[int, int],
        target_prob: float = 0.7,
        false_alarm_prob: float = 0.5,
    ) -> None:
        self.crop_size = np.broadcast_to(crop_size, 2)
        if self.crop_size.min() < 1 or not 0 <= target_prob <= 1:
            raise InputError(
                f"crop_size must be positive and target_prob in 0 to 1, got {crop_size} and "
                f"{target_prob}"
            )
        self.target_prob, self.false_alarm_prob = target_prob, false_alarm_prob

    def transform(self, results: dict) -> dict:
        image, mask = results["img"], results.get("gt_seg_map")
        box, mistakes = None, results.get("false_alarms", ())
        if len(mistakes) and np.random.random() < self.false_alarm_prob:
            row, column = mistakes[np.random.randint(len(mistakes))].tolist()
            box = [column, row, column + 1, row + 1]
        elif mask is not None and np.random.random() < self.target_prob:
            box = _random_target_box(mask)
        height, width = self.crop_size.tolist()
        top = _random_start(image.shape[0], height, None if box is None else box[1::2])
        left = _random_start(image.shape[1], width, None if box is None else box[0::2])
        window = np.s_[top : top + height, left : left + width]
        shortfall = 0, max(height - image.shape[0], 0), 0, max(width - image.shape[1], 0)
        results["img"] = cv2.copyMakeBorder(image[window], *shortfall, cv2.BORDER_REFLECT_101)
        if mask is not None:
            results["gt_seg_map"] = cv2.copyMakeBorder(
                mask[window], *shortfall, cv2.BORDER_CONSTANT, value=_IGNORE
            )
        results["img_shape"] = height, width
        return results


@TRANSFORMS.register_module()
class RandomFlipRotate(BaseTransform):
    """Apply one of the eight flips and quarter turns, none of which resamples a pixel.

    A frame that is not square keeps its shape, so it gets one of the four flips.
    """

    def transform(self, results: dict) -> dict:
        choice = np.random.randint(8)
        for key in ("img", "gt_seg_map"):
            if key in results:
                array = results[key][:: -1 if choice & 1 else 1, :: -1 if choice & 2 else 1]
                if choice & 4 and array.shape[0] == array.shape[1]:
                    array = array.swapaxes(0, 1)
                results[key] = np.ascontiguousarray(array)
        return results


@TRANSFORMS.register_module()
class RandomZoomRotate(BaseTransform):
    """Zoom, stretch and turn a frame by any angle, about one of its targets.

    Large targets decide a data set's IoU and are rare, so zooming in gives more of them. Resampling
    blurs outlines a little; ``LastPhaseHook`` can end a run without it. The frame keeps its size
    and is mirrored at its edges. Put this before ``RandomTargetCrop``.

    Args:
        prob: Share of frames that are resampled.
        zooms: Range of the log-uniform zoom.
        max_stretch: The largest ratio between the zooms of the two axes.
    """

    def __init__(
        self, prob: float = 0.6, zooms: tuple[float, float] = (0.7, 1.7), max_stretch: float = 1.25
    ) -> None:
        self.prob, self.zooms, self.max_stretch = prob, zooms, max_stretch

    def transform(self, results: dict) -> dict:
        if "gt_seg_map" not in results or np.random.random() >= self.prob:
            return results
        is_target = results["gt_seg_map"] == 1
        height, width = is_target.shape
        box = _random_target_box(is_target) or [0, 0, width, height]
        matrix = self._matrix(pivot=np.add(box[:2], box[2:]) / 2)

        def warp(array: NDArray, method: int) -> NDArray:
            return cv2.warpAffine(
                array, matrix, (width, height), flags=method, borderMode=cv2.BORDER_REFLECT_101
            )

        def move(points: NDArray) -> NDArray:
            points = np.rint(points[:, ::-1] @ matrix[:, :2].T + matrix[:, 2]).astype(int)[:, ::-1]
            return points[((points >= 0) & (points < (height, width))).all(1)]

        results["img"] = warp(results["img"], cv2.INTER_CUBIC)
        cover = warp(is_target * np.uint8(255), cv2.INTER_LINEAR)
        results["gt_seg_map"] = (cover > _MIN_COVER).view(np.uint8)
        # A target of a pixel or two may cover no new pixel enough, and would become background.
        targets = Components.of_mask(is_target)
        results["gt_seg_map"][tuple(move(targets.centroids[targets.areas < 4]).T)] = 1
        if len(points := results.get("false_alarms", ())):
            results["false_alarms"] = move(points)
        return results

    def _matrix(self, pivot: NDArray) -> NDArray:
        angle = np.random.uniform(-np.pi, np.pi)
        turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        stretch = log_uniform((1 / self.max_stretch, self.max_stretch)) ** 0.5
        linear = turn * log_uniform(self.zooms) * (stretch, 1 / stretch)
        return np.c_[linear, pivot - linear @ pivot + np.random.uniform(-0.5, 0.5, 2)]


def _random_target_box(mask: NDArray) -> list[int] | None:
    targets = Components.of_mask(mask == 1)
    return targets.boxes[np.random.randint(targets.count)].tolist() if targets.count else None


def _random_start(length: int, crop: int, span: list[int] | None) -> int:
    """Pick where a crop starts on one axis, so that it holds ``span`` or lies within it."""
    first, last = (0, length - crop) if span is None else sorted((span[1] - crop, span[0]))
    # Clipping after the draw shows a model the frame's true edges more often.
    start = np.random.randint(min(first, last), last + 1)
    return max(min(start, length - crop), 0)
