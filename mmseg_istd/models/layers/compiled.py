"""Turning the usual config keys into MMCV's compiled ops, which not every install has."""

import logging
from importlib import import_module, metadata
from typing import Any

import torch
from mmengine.dist import is_distributed
from mmengine.logging import print_log
from torch import nn

from mmseg_istd.errors import InputError


def require_op(name: str, *, cuda_only: bool = False, instead: str) -> None:
    """Say all that keeps a compiled op from running here, and how to do without it."""
    obstacles = []
    if cuda_only and not torch.cuda.is_available():
        obstacles.append("It runs only on CUDA, and PyTorch finds no GPU")
    try:
        ops = import_module("mmcv.ops")
    except ImportError as error:
        obstacles.append(f"MMCV's compiled ops do not load ({error}). {_how_to_build()}")
    else:
        if cuda_only and not obstacles and ops.get_compiling_cuda_version() == "not available":
            obstacles.append(f"MMCV was compiled without CUDA. {_how_to_build()}")
    if obstacles:
        raise InputError(f"{name} is unavailable; to do without, {instead}. {'. '.join(obstacles)}")


def deformable_cfg(dcn: dict) -> dict[str, Any]:
    """Return the ``conv_cfg`` of a ``dcn`` setting."""
    if dcn.get("type") != "DCNv2":
        raise InputError(f"the deformable convolution must have type='DCNv2', got {dict(dcn)}")
    require_op("DCNv2 (modulated_deform_conv2d)", instead="use plain convolutions")
    from mmseg_istd.models.layers.mmcv_ops import DeformableConv2d

    # MMSeg's configs spell this key out, but `dcn` never replaces a strided convolution here.
    settings = {key: value for key, value in dcn.items() if key != "fallback_on_stride"}
    return {**settings, "type": DeformableConv2d}


def checked_conv_cfg(conv_cfg: dict | None) -> dict | None:
    """Return a ``conv_cfg`` that is right on channels-last maps."""
    if conv_cfg is not None and conv_cfg.get("type") in ("DCN", "DCNv2"):
        return deformable_cfg(conv_cfg)
    return conv_cfg


def checked_norm_cfg(norm_cfg: dict | None) -> dict | None:
    """Return a ``norm_cfg`` that is right on channels-last maps, and runs in this job."""
    if norm_cfg is None:
        return None
    kind, instead = norm_cfg.get("type"), "set norm_cfg=dict(type='BN'), which has the same weights"
    if kind == "SyncBN" and is_distributed() and not torch.cuda.is_available():
        raise InputError(f"SyncBN joins processes only on CUDA; {instead}")
    if kind != "MMSyncBN":
        return norm_cfg
    require_op("MMSyncBN (sync_bn)", cuda_only=is_distributed(), instead=instead)
    if is_distributed():
        from mmseg_istd.models.layers.mmcv_ops import SyncBatchNorm

        return {**norm_cfg, "type": SyncBatchNorm}
    # MMCV's layer cannot be built without a process group, so its checkpoints could not be tested.
    print_log("With one process, MMSyncBN is built as BN.", "current", logging.WARNING)
    shared = {key: value for key, value in norm_cfg.items() if key not in ("group", "stats_mode")}
    return {**shared, "type": "BN"}


def build_carafe(upsample_cfg: dict, channels: int) -> nn.Module:
    """Build a layer that doubles the height and width of its input."""
    settings = {"scale_factor": 2, **upsample_cfg}
    if (settings.pop("type", None), settings["scale_factor"]) != ("carafe", 2):
        raise InputError(
            "upsample_cfg must be None, for bilinear, or have type='carafe' and a scale_factor of "
            f"2, got {dict(upsample_cfg)}"
        )
    require_op("CARAFE (carafe)", cuda_only=True, instead="remove upsample_cfg")
    from mmseg_istd.models.layers.mmcv_ops import Carafe

    return Carafe(channels, **settings)


def _how_to_build() -> str:
    package = metadata.packages_distributions().get("mmcv", ["mmcv"])[0]
    package = package.removesuffix("-lite")
    return (
        "To compile them, run: pip install 'setuptools<80' wheel ninja && MMCV_WITH_OPS=1 pip "
        "install --no-build-isolation --no-cache-dir --no-deps --force-reinstall --no-binary "
        f"{package} {package}=={import_module('mmcv').__version__}"
    )
