"""Residual blocks shared by the encoder and the decoder."""

from mmcv.cnn import ConvModule, build_activation_layer
from torch import Tensor, nn

from mmseg_istd.models.layers.compiled import deformable_cfg
from mmseg_istd.models.layers.winograd import MIN_CHANNELS, WinogradConv2d
from mmseg_istd.models.layers.wtconv import WTConv2d


class _Residual(nn.Module):
    """``activation(body(x) + shortcut(x))``."""

    def __init__(self, body: nn.Module, shortcut: nn.Module, act_cfg: dict) -> None:
        super().__init__()
        self.body, self.shortcut = body, shortcut
        self.activation = build_activation_layer(act_cfg)
        if hasattr(self.activation, "inplace"):
            self.activation.inplace = True

    def forward(self, x: Tensor) -> Tensor:
        return self.activation(self.body(x).add_(self.shortcut(x)))


class BasicBlock(_Residual):
    """ResNet's block of two 3×3 convolutions. Unlike MMSeg's own it honours ``act_cfg``.

    With ``dcn``, the second convolution is deformable.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        stride: int = 1,
        *,
        conv_cfg: dict | None,
        dcn: dict | None = None,
        norm_cfg: dict | None,
        act_cfg: dict,
    ) -> None:
        if conv_cfg is None and out_channels >= MIN_CHANNELS:
            conv_cfg = dict(type=WinogradConv2d)
        first = dict(conv_cfg=conv_cfg, norm_cfg=norm_cfg, act_cfg=act_cfg)
        second = dict(first, conv_cfg=deformable_cfg(dcn) if dcn else conv_cfg, act_cfg=None)
        body = nn.Sequential(
            ConvModule(in_channels, out_channels, 3, stride, padding=1, **first),
            ConvModule(out_channels, out_channels, 3, padding=1, **second),
        )
        shortcut = (
            nn.Identity()
            if stride == 1 and in_channels == out_channels
            else ConvModule(in_channels, out_channels, 1, stride, norm_cfg=norm_cfg, act_cfg=None)
        )
        super().__init__(body, shortcut, act_cfg)


class WaveletBlock(_Residual):
    """A depthwise 5×5 :class:`WTConv2d` and a norm, around an identity shortcut."""

    def __init__(
        self, channels: int, *, wt_levels: int, wt_type: str, norm_cfg: dict | None, act_cfg: dict
    ) -> None:
        body = ConvModule(
            channels,
            channels,
            5,
            padding=2,
            groups=channels,
            conv_cfg=dict(type=WTConv2d, wt_levels=wt_levels, wt_type=wt_type),
            norm_cfg=norm_cfg,
            act_cfg=None,
        )
        super().__init__(body, nn.Identity(), act_cfg)
