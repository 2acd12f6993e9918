"""The encoder of WT-HMFF."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from mmcv.cnn import ConvModule
from mmengine.model import BaseModule
from mmseg.registry import MODELS
from torch import Tensor, nn

from mmseg_istd.errors import InputError
from mmseg_istd.models.bricks import BATCH_NORM, RELU, per_level
from mmseg_istd.models.feature_maps import hand_over
from mmseg_istd.models.layers import BasicBlock, LocalContrast, WaveletBlock
from mmseg_istd.models.layers.compiled import checked_conv_cfg, checked_norm_cfg


@MODELS.register_module()
class WTResNet(BaseModule):
    """A CIFAR-style ResNet with a wavelet convolution in each stage. The default is ResNet-20.

    Level 0 is the stem, at full resolution. Level ``i`` is stage ``i``, at stride ``2 ** i``.

    Args:
        in_channels: Channels of the input.
        stem_channels: Width of level 0.
        stage_channels: Width of each stage.
        stage_blocks: Basic blocks, for all stages or for each.
        with_contrast: Whether the stem sees :class:`LocalContrast` maps in place of the input.
        with_wtconv: Whether a wavelet block follows the first basic block, for all stages or for
            each.
        wt_levels: Wavelet levels, for all stages or for each.
        wt_type: Name of any discrete PyWavelets wavelet.
        out_indices: The levels to return; all by default.
        frozen_stages: Levels up to this one are not trained; -1 trains all.
        norm_eval: Keep batch-norm statistics fixed while training.
        dcn: ``dict(type='DCNv2')`` makes each basic block's second convolution deformable.
        stage_with_dcn: Whether ``dcn`` applies, for all stages or for each.
        conv_cfg: Type of the 3×3 convolutions.
        norm_cfg: Type of the norm layers.
        act_cfg: Type of the activations.
        init_cfg: MMEngine's initialisation, ``Pretrained`` included.

    Shape:
        - input: ``(N, in_channels, H, W)``, any size
        - output: one ``(N, C_i, ceil(H / 2 ** i), ceil(W / 2 ** i))`` for each level
    """

    def __init__(
        self,
        in_channels: int = 1,
        stem_channels: int = 16,
        stage_channels: Sequence[int] = (32, 64, 272),
        stage_blocks: int | Sequence[int] = 3,
        *,
        with_contrast: bool = False,
        with_wtconv: bool | Sequence[bool] = True,
        wt_levels: int | Sequence[int] = 2,
        wt_type: str = "db4",
        out_indices: Sequence[int] | None = None,
        frozen_stages: int = -1,
        norm_eval: bool = False,
        dcn: dict | None = None,
        stage_with_dcn: bool | Sequence[bool] = True,
        conv_cfg: dict | None = None,
        norm_cfg: dict | None = BATCH_NORM,
        act_cfg: dict = RELU,
        init_cfg: dict | list[dict] | None = None,
    ) -> None:
        super().__init__(init_cfg)
        stages = len(stage_channels)
        self.in_channels = in_channels
        self.out_indices = tuple(range(stages + 1) if out_indices is None else out_indices)
        if not set(self.out_indices) <= set(range(stages + 1)):
            raise InputError(f"out_indices must lie in 0 to {stages}, got {out_indices}")
        self.frozen_stages, self.norm_eval = frozen_stages, norm_eval

        conv_cfg = checked_conv_cfg(conv_cfg)
        bricks: dict[str, Any] = dict(norm_cfg=checked_norm_cfg(norm_cfg), act_cfg=act_cfg)
        self.contrast = LocalContrast() if with_contrast else nn.Identity()
        maps = in_channels * (LocalContrast.MAPS if with_contrast else 1)
        stem = ConvModule(maps, stem_channels, 3, padding=1, conv_cfg=conv_cfg, **bricks)
        self.levels = nn.ModuleList([stem])
        for previous, width, depth, has_wtconv, levels, has_dcn in zip(
            (stem_channels, *stage_channels[:-1]),
            stage_channels,
            per_level(stage_blocks, stages, "stage_blocks"),
            per_level(with_wtconv, stages, "with_wtconv"),
            per_level(wt_levels, stages, "wt_levels"),
            per_level(stage_with_dcn, stages, "stage_with_dcn"),
            strict=True,
        ):
            block: dict[str, Any] = dict(bricks, conv_cfg=conv_cfg, dcn=dcn if has_dcn else None)
            stage = nn.Sequential(BasicBlock(previous, width, 2, **block))
            if has_wtconv:
                stage.append(WaveletBlock(width, wt_levels=levels, wt_type=wt_type, **bricks))
            for _ in range(depth - 1):
                stage.append(BasicBlock(width, width, **block))
            self.levels.append(stage)
        self.levels[: frozen_stages + 1].requires_grad_(False)
        self.to(memory_format=torch.channels_last)
        self.train()

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        if x.shape[1] != self.in_channels:
            raise InputError(
                f"WTResNet has in_channels={self.in_channels} but got {x.shape[1]} channels; "
                "set in_channels, or put NormalizeFrame in the pipeline to get one"
            )
        x, features = self.contrast(x), []
        for level in self.levels:
            x = level(x).contiguous(memory_format=torch.channels_last)
            features.append(x)
        return hand_over([features[index] for index in self.out_indices])

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for level in self.levels[: self.frozen_stages + 1]:
            level.eval()
        if self.norm_eval:
            for module in self.modules():
                if hasattr(module, "running_mean"):  # MMSyncBN is no subclass of torch's norms.
                    module.eval()
        return self
