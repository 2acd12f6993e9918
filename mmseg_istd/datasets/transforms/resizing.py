"""Frames at the fixed size that many papers score at."""

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from numpy.typing import NDArray
from PIL import Image

from mmseg_istd.io.images import drop_alpha


@TRANSFORMS.register_module()
class ResizeFrame(BaseTransform):
    """Stretch a frame and its mask to a square. Put it between ``BinarizeMask`` and
    ``NormalizeFrame``.

    Unlike after MMSeg's ``Resize``, predictions are scored at the new size, which can erase small
    targets. Without a mask they return to the frame's own size.
    """

    def __init__(self, size: int = 256) -> None:
        self.shape = size, size

    def transform(self, results: dict) -> dict:
        results["img"] = resize_frame(results["img"], self.shape)
        results["img_shape"] = self.shape
        if "gt_seg_map" in results:
            results["gt_seg_map"] = resize_mask(results["gt_seg_map"], self.shape)
            results["ori_shape"] = self.shape
        return results


def resize_frame(frame: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Return a frame at another size, as grey, with Pillow's antialiased bilinear filter."""
    if frame.shape[:2] == shape:
        return frame
    grey = Image.fromarray(drop_alpha(frame).mean(axis=2, dtype=np.float32))
    return np.array(grey.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))


def resize_mask(mask: NDArray, shape: tuple[int, ...]) -> NDArray:
    """Take the nearest pixel, as Pillow does for the papers that resize."""
    labels = Image.fromarray(mask.view(np.uint8))
    return np.array(labels.resize((shape[1], shape[0]), Image.Resampling.NEAREST)).view(mask.dtype)
