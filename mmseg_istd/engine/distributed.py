"""What runs of several processes need beyond MMEngine's own support."""

import atexit
import time
from unittest import mock

import torch
from mmengine.config import Config
from mmengine.dist import broadcast, init_dist, is_distributed
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmseg.registry import HOOKS

_GLOO_SETTLING_SECONDS = 0.5


def join_cpu_processes(config: Config) -> None:
    """Connect a launcher's processes by gloo, and set the config to wrap a model on the CPU.

    MMEngine would give each process a GPU, both when it connects them and when it wraps the model.
    """
    if not is_distributed():
        settings = config.get("env_cfg", {}).get("dist_cfg", {})
        with mock.patch("torch.cuda.set_device"):
            init_dist(config.launcher, **{**settings, "backend": "gloo"})
        atexit.register(_leave)
    default_wrapper = dict(
        broadcast_buffers=False, find_unused_parameters=config.get("find_unused_parameters", False)
    )
    config.model_wrapper_cfg = dict(
        config.get("model_wrapper_cfg") or default_wrapper, device_ids=None
    )


def _leave() -> None:
    # Gloo's threads need the GIL to free their last exchange, and abort the process if Python is
    # shutting down by then. PyTorch has no call that waits for them, and a barrier is an exchange.
    time.sleep(_GLOO_SETTLING_SECONDS)
    torch.distributed.destroy_process_group()


@HOOKS.register_module()
class BroadcastBuffersHook(Hook):
    """Validate on every process with the batch-norm statistics that the checkpoint will hold.

    Each process gathers its own and only the first one saves, so a checkpoint would otherwise be
    chosen by a score that it does not have. MMEngine's ``SyncBuffersHook`` averages buffers, which
    overflows those that hold bytes.
    """

    def before_val(self, runner: Runner) -> None:
        if is_distributed():
            for buffer in runner.model.buffers():
                broadcast(buffer)
