"""Test-time augmentation that merges probabilities."""

from collections.abc import Sequence

import torch
from mmengine.model import BaseTTAModel
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample


@MODELS.register_module()
class ISTDTTAModel(BaseTTAModel):
    """Average the views' probabilities, and return the average as the scores.

    MMSeg's ``SegTTAModel`` applies the sigmoid to a one-channel head twice, and keeps the scores
    of its last view.
    """

    def merge_preds(
        self, data_samples_list: Sequence[Sequence[SegDataSample]]
    ) -> list[SegDataSample]:
        return [self._merge(views) for views in data_samples_list]

    def _merge(self, views: Sequence[SegDataSample]) -> SegDataSample:
        scores = torch.stack([view.seg_logits.data for view in views])
        if scores.shape[1] == 1:
            merged = scores.mean(0)
            prediction = (merged > self.module.decode_head.threshold).to(merged)
        else:
            merged = scores.softmax(1).mean(0).log()
            prediction = merged.argmax(0, keepdim=True)
        # Masks load after the flips, so each view carries the unflipped one.
        sample = views[0]
        sample.seg_logits = PixelData(data=merged)
        sample.pred_sem_seg = PixelData(data=prediction)
        return sample
