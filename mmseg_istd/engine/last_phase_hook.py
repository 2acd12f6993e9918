"""Ending a run without some of its augmentations."""

from collections.abc import Sequence
from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from mmseg_istd.datasets import ISTDDataset
from mmseg_istd.engine.provenance import unwrap_dataset
from mmseg_istd.errors import InputError


@HOOKS.register_module()
class LastPhaseHook(Hook):
    """Switch transforms off for the end of a run.

    Masks often lie a fraction of a pixel to one side of their targets, which costs a target of ten
    pixels much of its IoU. Flips hide that side from a model, so it learns it once they stop.

    Args:
        share: The last phase's share of all iterations.
        without: Types of the transforms to leave out.
    """

    def __init__(self, share: float = 0.25, without: Sequence[str] = ("RandomFlipRotate",)) -> None:
        if not 0 <= share <= 1:
            raise InputError(f"share must lie in 0 to 1, got {share}")
        self.share = share
        self.without = (without,) if isinstance(without, str) else without

    def before_train(self, runner: Runner) -> None:
        self._parts = unwrap_dataset(runner.train_dataloader.dataset)
        for part in self._parts:
            if not (isinstance(part, ISTDDataset) and set(self.without) <= set(part.is_enabled)):
                raise InputError(f"LastPhaseHook needs ISTDDatasets with {self.without} to stop")

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if runner.iter >= (1 - self.share) * runner.max_iters:
            for part in self._parts:
                for name in self.without:
                    part.is_enabled[name].fill_(False)
