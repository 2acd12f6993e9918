"""What follows the stock loaders in every pipeline."""

import numpy as np
import torch
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from mmseg_istd.errors import InputError
from mmseg_istd.io.images import drop_alpha, read_mask
from mmseg_istd.models.layers import normalize_frames


@TRANSFORMS.register_module()
class NormalizeFrame(BaseTransform):
    """Turn ``img`` of any depth, grey or colour, into ``(H, W)`` float32 by
    :func:`~mmseg_istd.models.normalize_frames`. Put it before any crop or pad."""

    def transform(self, results: dict) -> dict:
        if results["img"].dtype.kind not in "biuf":
            raise InputError(f"a frame holds real numbers, got {results['img'].dtype}")
        colours = drop_alpha(results["img"])
        # torch takes no foreign byte order, reversed axis or read-only array.
        native = np.require(colours, colours.dtype.newbyteorder("="), ["C", "W"])
        planes = torch.from_numpy(native.reshape(-1)).view(native.shape).permute(2, 0, 1)
        results["img"] = normalize_frames(planes[None])[0, 0].numpy()
        return results


@TRANSFORMS.register_module()
class BinarizeMask(BaseTransform):
    """Turn ``gt_seg_map`` into 0 for background and 1 for target. Without a mask, do nothing.

    Put it straight after ``LoadAnnotations``, which leaves targets at 255, MMSeg's value for
    pixels to ignore. That loader also drops palettes and the upper byte of 16-bit files, so the
    labels come from the file itself, through the reader that scoring uses.
    """

    def transform(self, results: dict) -> dict:
        if "gt_seg_map" in results:
            mask = read_mask(results["seg_map_path"], results.get("ori_shape"))
            results["gt_seg_map"] = mask.view(np.uint8)
        return results
