"""The U-Net decoder of WT-HMFF."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError
from mmseg_istd.models.bricks import BATCH_NORM, RELU, per_level
from mmseg_istd.models.feature_maps import hand_over, take_over
from mmseg_istd.models.layers import HMFF, BasicBlock
from mmseg_istd.models.layers.compiled import build_carafe, checked_conv_cfg, checked_norm_cfg
from mmseg_istd.models.layers.tracing import crop


@MODELS.register_module()
class HMFFNeck(BaseModule):
    """Decode a feature pyramid from coarse to fine, with :class:`HMFF` on each skip.

    Args:
        in_channels: Widths of the backbone's outputs, finest first.
        with_hmff: Whether HMFF or a plain sum fuses a skip; for all skips or for each.
        num_blocks: Basic blocks after the fusion; for all skips or for each.
        dcn: ``dict(type='DCNv2')`` makes the local branch of each HMFF deformable.
        upsample_cfg: ``dict(type='carafe')`` in place of bilinear upsampling.
        conv_cfg: Type of the 3×3 convolutions.
        norm_cfg: Type of the norm layers.
        act_cfg: Type of the activations.
        init_cfg: MMEngine's initialisation.

    Shape:
        - input: one ``(N, in_channels[i], H_i, W_i)`` for each level
        - output: the same shapes; the coarsest map passes through
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        *,
        with_hmff: bool | Sequence[bool] = True,
        num_blocks: int | Sequence[int] = 1,
        dcn: dict | None = None,
        upsample_cfg: dict | None = None,
        conv_cfg: dict | None = None,
        norm_cfg: dict | None = BATCH_NORM,
        act_cfg: dict = RELU,
        init_cfg: dict | list[dict] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        self.in_channels = list(in_channels)
        skips = len(in_channels) - 1
        if skips < 1:
            raise InputError(f"HMFFNeck needs two levels or more, got in_channels={in_channels}")
        if dcn and not any(per_level(with_hmff, skips, "with_hmff")):
            raise InputError("dcn applies inside HMFF, which with_hmff switches off on every skip")
        conv_cfg, norm_cfg = checked_conv_cfg(conv_cfg), checked_norm_cfg(norm_cfg)
        self.levels = nn.ModuleList(
            _DecoderLevel(
                *settings, dcn, upsample_cfg, conv_cfg, norm_cfg=norm_cfg, act_cfg=act_cfg
            )
            for settings in zip(
                in_channels[:-1],
                in_channels[1:],
                per_level(with_hmff, skips, "with_hmff"),
                per_level(num_blocks, skips, "num_blocks"),
                strict=True,
            )
        )
        self.to(memory_format=torch.channels_last)

    def forward(self, inputs: Sequence[Tensor]) -> tuple[Tensor, ...]:
        inputs = take_over(inputs)
        widths = [x.shape[1] for x in inputs]
        if widths != self.in_channels:
            raise InputError(
                f"HMFFNeck has in_channels={self.in_channels} but the backbone gives {widths}"
            )
        outputs = [x.contiguous(memory_format=torch.channels_last) for x in inputs]
        for index in reversed(range(len(self.levels))):
            outputs[index] = self.levels[index](outputs[index], outputs[index + 1])
        return hand_over(outputs)


class _DecoderLevel(nn.Module):
    def __init__(
        self,
        channels: int,
        coarse_channels: int,
        with_hmff: bool,
        num_blocks: int,
        dcn: dict | None,
        upsample_cfg: dict | None,
        conv_cfg: dict | None,
        **bricks: Any,
    ) -> None:
        super().__init__()
        # Narrowing before upsampling does the same job on a quarter of the pixels.
        self.narrow = ConvModule(coarse_channels, channels, 1, **bricks)
        self.carafe = build_carafe(upsample_cfg, channels) if upsample_cfg else None
        self.fusion = HMFF(channels, dcn=dcn) if with_hmff else None
        self.blocks = nn.Sequential(
            *(
                BasicBlock(channels, channels, conv_cfg=conv_cfg, **bricks)
                for _ in range(num_blocks)
            )
        )

    def forward(self, skip: Tensor, coarse: Tensor) -> Tensor:
        upsample = _upsample if self.carafe is None else self._reassemble
        decoded = upsample(self.narrow(coarse), skip.shape[2:])
        if self.fusion is not None:
            return self.blocks(self.fusion(skip, decoded))
        # Without a backward pass to serve, the largest map need not be allocated twice.
        return self.blocks(skip + decoded if torch.is_grad_enabled() else decoded.add_(skip))

    def _reassemble(self, x: Tensor, size: torch.Size) -> Tensor:
        assert self.carafe is not None
        height, width = size
        if x.shape[2:] != ((height + 1) // 2, (width + 1) // 2):
            raise InputError(
                f"CARAFE doubles a map, so it cannot take {tuple(x.shape[2:])} to {tuple(size)}; "
                "give the backbone strides of 2, or remove upsample_cfg"
            )
        return self.carafe(x)[:, :, :height, :width]


def _upsample(x: Tensor, size: torch.Size) -> Tensor:
    height, width = size
    if x.shape[2:] != ((height + 1) // 2, (width + 1) // 2):
        return F.interpolate(x, size, mode="bilinear")
    # Stretching to an odd size would shift features by up to a pixel, and differently in a crop.
    return crop(F.interpolate(x, scale_factor=2, mode="bilinear"), size)
