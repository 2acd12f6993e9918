"""Our layers as MMCV bricks, and the settings that our parts share."""

from collections.abc import Sequence
from typing import Any, TypeVar

from mmengine.registry import MODELS as ROOT_MODELS
from mmseg.registry import MODELS

from mmseg_istd.errors import InputError
from mmseg_istd.models.layers import HMFF, LocalContrast, WTConv2d

T = TypeVar("T")

BATCH_NORM = dict(type="BN")
RELU = dict(type="ReLU")


class WTConv2dBrick(WTConv2d):
    """What ``conv_cfg=dict(type='WTConv2d')`` builds: the layer with ``nn.Conv2d``'s defaults."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: Any = 5,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
        bias: bool = True,
        **wavelet: Any,
    ) -> None:
        super().__init__(
            in_channels,
            out_channels,
            kernel_size,
            stride,
            padding,
            dilation,
            groups,
            bias,
            **wavelet,
        )


# In the root registry, where MMCV looks when no default scope is set. MMSeg's is its child.
ROOT_MODELS.register_module("WTConv2d", module=WTConv2dBrick)
MODELS.register_module(module=HMFF)
MODELS.register_module(module=LocalContrast)


def per_level(setting: T | Sequence[T], levels: int, name: str) -> list[T]:
    """Expand a setting given once, or check one given for each level."""
    if not isinstance(setting, Sequence):
        return [setting] * levels
    if len(setting) != levels:
        raise InputError(f"{name} needs one value or {levels}, got {len(setting)}: {setting}")
    return list(setting)
