"""Training through MMEngine's runner."""

import copy
from collections.abc import Sequence
from pathlib import Path

import torch
from mmengine.config import Config
from mmengine.hooks import Hook

from mmseg_istd.apis.config import build_runner
from mmseg_istd.engine.checkpoints import last_checkpoint, weights_only_loading


def train(
    config: Config, *, resume: bool | Path = False, amp: bool = False, hooks: Sequence[Hook] = ()
) -> Path:
    """Train a config, as loaded by ``load_config``, and return its work directory.

    Args:
        config: The config; it is left unchanged.
        resume: Continue from the work directory's last checkpoint, if it has one, or from the
            given one. The config's own ``load_from`` only starts a run.
        amp: Use mixed precision: float16 on CUDA, bfloat16 on the CPU.
        hooks: Hooks to run besides the config's.
    """
    config = copy.deepcopy(config)
    if amp and config.optim_wrapper.get("type", "OptimWrapper") == "OptimWrapper":
        wrapper = "AmpOptimWrapper" if torch.cuda.is_available() else "CPUAmpOptimWrapper"
        config.optim_wrapper = {**config.optim_wrapper, "type": wrapper}
    if resume:
        checkpoint = last_checkpoint(config.work_dir) if resume is True else resume
        config.resume = checkpoint is not None
        if checkpoint is not None:
            config.load_from = str(checkpoint)
    with weights_only_loading():
        runner = build_runner(config)
        runner.register_custom_hooks(hooks)
        runner.train()
    return Path(config.work_dir)
