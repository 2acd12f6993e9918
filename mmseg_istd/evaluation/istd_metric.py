"""The small-target scores as an MMEngine metric."""

from collections.abc import Sequence
from typing import Any

from mmengine.evaluator import BaseMetric
from mmseg.registry import METRICS
from numpy.typing import NDArray
from torch import Tensor

from mmseg_istd.datasets.transforms.resizing import resize_frame
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.breakdown import break_down, describe_targets
from mmseg_istd.evaluation.counting import FrameCounts, count_frame
from mmseg_istd.evaluation.scores import compute_details, compute_scores
from mmseg_istd.io.images import read_image


@METRICS.register_module()
class ISTDMetric(BaseMetric):
    """IoU, nIoU, Pd, Fa, pixel precision, recall, F1, FPR and AUC, for any two-class model.

    Args:
        threshold: A pixel is a target above this probability, whatever the head's own threshold.
        **kwargs: Arguments of MMEngine's ``BaseMetric``.

    Attributes:
        details: The curves and per-frame counts of the last evaluation, for its result record.
        with_targets: Whether to add Pd by size and contrast to them, which reads each frame again.
    """

    default_prefix = ""

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = threshold
        self.details: dict[str, Any] = {}
        self.with_targets = False

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        for sample in data_samples:
            labels = sample["gt_sem_seg"]["data"][0].byte().cpu().numpy()
            if labels.max() > 1:
                raise InputError(
                    f"the mask of {sample.get('img_path')} holds {labels.max()}, but ISTDMetric "
                    "needs 0 and 1; put BinarizeMask after LoadAnnotations and do not pad"
                )
            probability = target_probability(sample["seg_logits"]["data"])
            mask, targets = labels.view(bool), None
            counts = count_frame(probability, mask, self.threshold)
            if self.with_targets:
                frame = resize_frame(read_image(sample["img_path"]), mask.shape)
                targets = describe_targets(frame, probability > self.threshold, mask)
            self.results.append((counts, targets))

    def compute_metrics(self, results: list[tuple[FrameCounts, Any]]) -> dict[str, float]:
        counts = [frame for frame, _ in results]
        self.details = compute_details(counts, self.threshold)
        if self.with_targets:
            self.details |= break_down([targets for _, targets in results])
        return compute_scores(counts)


def target_probability(seg_logits: Tensor) -> NDArray:
    """Read MMSeg's ``(C, H, W)`` output: probabilities for one channel, logits for two."""
    if len(seg_logits) > 2:
        raise InputError(f"small-target scores need two classes, got {len(seg_logits)}")
    scores = seg_logits.detach().float()
    probability = scores[0] if len(scores) == 1 else (scores[1] - scores[0]).sigmoid()
    return probability.cpu().numpy()
