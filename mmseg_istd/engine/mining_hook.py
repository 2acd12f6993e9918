"""Steering training crops to the clutter that the model takes for targets."""

from typing import Any

import numpy as np
import torch
from mmengine.hooks import Hook
from mmengine.model import is_model_wrapper
from mmengine.runner import Runner
from mmseg.registry import HOOKS
from mmseg.structures import SegDataSample
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.datasets import ISTDDataset
from mmseg_istd.engine.provenance import unwrap_dataset
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.istd_metric import target_probability

_CHECKPOINT_KEY = "false_alarms"


@HOOKS.register_module()
class FalseAlarmMiningHook(Hook):
    """Run the model on whole training frames now and then, and remember its false alarms.

    ``RandomTargetCrop`` then places crops on them. Random crops seldom meet the few places in a
    frame that look like a target. Each frame remembers its latest few.

    Args:
        interval: Iterations between two passes over the training frames.
        threshold: Background above this probability counts as a false alarm.
        max_frames: Frames in one pass, each pass going on from the last; all by default.
    """

    def __init__(
        self, interval: int = 500, threshold: float = 0.1, max_frames: int | None = None
    ) -> None:
        self.interval, self.threshold, self.max_frames = interval, threshold, max_frames
        self._stored: torch.Tensor | None = None

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        self._stored = checkpoint.get(_CHECKPOINT_KEY)

    def before_train(self, runner: Runner) -> None:
        parts = unwrap_dataset(runner.train_dataloader.dataset)
        if not all(isinstance(part, ISTDDataset) and part.loads_normalized for part in parts):
            raise InputError(
                "FalseAlarmMiningHook needs ISTDDatasets whose pipelines have NormalizeFrame "
                "before any random step; otherwise train without it, by custom_hooks=[]"
            )
        self._frames = [(part, index) for part in parts for index in range(len(part))]
        if runner.iter > 0 and self._stored is not None and len(self._stored) == len(self._frames):
            for (part, index), points in zip(self._frames, self._stored, strict=True):
                part.false_alarms[index] = points

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None
    ) -> None:
        if not self.every_n_train_iters(runner, self.interval) or self.is_last_train_iter(runner):
            return
        model = runner.model.module if is_model_wrapper(runner.model) else runner.model
        model.eval()
        for part, index in self._due(runner.iter // self.interval):
            frame = part.load_frame(index)
            image = torch.from_numpy(frame["img"])[None]
            # A model that pads its input notes that in the sample, and crops its output by it.
            shapes = dict.fromkeys(("ori_shape", "img_shape"), frame["img"].shape)
            batch = {"inputs": [image], "data_samples": [SegDataSample(metainfo=shapes)]}
            with torch.no_grad():
                (prediction,) = model.test_step(batch)
            probability = target_probability(prediction.seg_logits.data)
            found = find_false_alarms(probability, frame["gt_seg_map"] == 1, self.threshold)
            points = part.false_alarms[index]
            points.copy_(torch.cat([torch.from_numpy(found), points])[: len(points)])
        model.train()

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict) -> None:
        points = [part.false_alarms[index] for part, index in self._frames]
        checkpoint[_CHECKPOINT_KEY] = torch.stack(points)

    def _due(self, passes_done: int) -> list[tuple[ISTDDataset, int]]:
        """Return this pass's frames: every n-th, so that all data sets and clips have a share."""
        stride = -(-len(self._frames) // (self.max_frames or len(self._frames)))
        return self._frames[passes_done % stride :: stride]


def find_false_alarms(
    probability: NDArray[np.floating], truth: NDArray[np.bool_], threshold: float
) -> NDArray[np.int64]:
    """Return the ``(count, 2)`` centres of components that touch no target, the strongest first."""
    found = Components.of_mask(probability > threshold)
    pixels = found.rows, found.columns
    strongest_first = np.argsort(-np.bincount(found.labels, probability[pixels]))
    is_false = ~found.maximum(truth[pixels])
    return found.centroids[strongest_first[is_false[strongest_first]]].astype(np.int64)
