"""Stopping a run that has diverged."""

import math
from typing import Any

from mmengine.dist import all_reduce
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

from mmseg_istd.errors import DivergenceError

_ADVICE = (
    "The checkpoints saved so far are sound: start a new run from one, with load_from and a lower "
    "learning rate or gradient clipping"
)


@HOOKS.register_module()
class FiniteLossHook(Hook):
    """Stop at the first loss that is NaN or infinite, before anything more is saved."""

    priority = "VERY_HIGH"

    def after_train_iter(
        self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: dict | None = None
    ) -> None:
        if outputs is None:
            return
        # Summed over the processes, so that all stop at once and none waits for another.
        all_reduce(total := outputs["loss"].detach().clone())
        if not math.isfinite(loss := total.item()):
            raise DivergenceError(f"the loss is {loss} at iteration {runner.iter + 1}. {_ADVICE}")

    def before_val(self, runner: Runner) -> None:
        require_finite_weights(runner)


def require_finite_weights(runner: Runner) -> None:
    if not all(tensor.isfinite().all() for tensor in runner.model.parameters()):
        raise DivergenceError(
            f"the weights are not finite after iteration {runner.iter}. {_ADVICE}"
        )
