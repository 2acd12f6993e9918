"""Ending a run with the batch norms that testing uses."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from mmseg_istd.errors import InputError


@HOOKS.register_module()
class FrozenNormHook(Hook):
    """Make batch norms use their running statistics for the end of a run.

    The statistics of a few crops swing with the one bright target among them. That noise drowns
    faint targets, and testing does not have it. The norms' scales and shifts go on learning.

    Args:
        share: The frozen phase's share of all iterations. Use 1 only on trained weights.
    """

    def __init__(self, share: float = 0.3) -> None:
        if not 0 <= share <= 1:
            raise InputError(f"share must lie in 0 to 1, got {share}")
        self.share = share

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        # Each time, since the loop and mining put the whole model back into training mode.
        if runner.iter >= (1 - self.share) * runner.max_iters:
            for module in runner.model.modules():
                # MMCV's synchronised norm is no subclass of PyTorch's.
                if getattr(module, "running_mean", None) is not None:
                    module.eval()
