"""Wavelet convolution (Finder et al., ECCV 2024)."""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.modules.utils import _pair

from mmseg_istd.allocator import reuse_freed_memory
from mmseg_istd.errors import InputError
from mmseg_istd.models.layers.depthwise import (
    DepthwiseConv2d,
    Pair,
    depthwise_conv2d,
    same_padding,
    without_cpu_autocast,
)
from mmseg_istd.models.layers.wavelet import WaveletTransform

_BANDS = 4


class WTConv2d(nn.Module):
    r"""A depthwise convolution whose receptive field doubles with each wavelet level.

    With :math:`X_{LL}^{(0)} = X` and :math:`Z^{(L+1)} = 0`:

    .. math::
        X_{LL}^{(i)}, X_H^{(i)} &= \mathrm{WT}(X_{LL}^{(i-1)}) \\
        Y_{LL}^{(i)}, Y_H^{(i)} &= s^{(i)} \odot \mathrm{Conv}(W^{(i)}, (X_{LL}^{(i)}, X_H^{(i)}))\\
        Z^{(i)} &= \mathrm{IWT}(Y_{LL}^{(i)} + Z^{(i+1)}, Y_H^{(i)}) \\
        \mathrm{out} &= s^{(0)} \odot \mathrm{Conv}(W^{(0)}, X) + Z^{(1)}

    Building one calls :func:`~mmseg_istd.allocator.reuse_freed_memory`.

    Args:
        in_channels: Channels of the input.
        out_channels: Channels of the output.
        kernel_size: Size of the kernels on the input and on each band.
        stride: Keep every ``stride``-th output pixel.
        padding: As in ``nn.Conv2d``, whose output size this layer has.
        dilation: Dilation of all learned kernels.
        groups: Groups of a closing 1×1 convolution that mixes channels. It is left out when
            ``groups == in_channels == out_channels``. ``None`` means just that where the counts
            are equal, and 1 otherwise.
        bias: Whether to learn a bias.
        wt_levels: Number of wavelet levels.
        wt_type: Name of any discrete PyWavelets wavelet.

    Shape:
        - input: ``(N, in_channels, H, W)``, from 1×1 up; the output keeps its memory format
        - output: ``(N, out_channels, H, W)`` with the default stride and padding
    """

    # MMCV's ConvModule copies these from its convolution.
    transposed = False
    output_padding = (0, 0)

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        kernel_size: int | Pair = 5,
        stride: int | Pair = 1,
        padding: int | Pair | str = "same",
        dilation: int | Pair = 1,
        groups: int | None = None,
        bias: bool = True,
        *,
        wt_levels: int = 2,
        wt_type: str = "db4",
    ) -> None:
        super().__init__()
        if wt_levels < 0:
            raise InputError(f"wt_levels must be 0 or more, got {wt_levels}")
        if isinstance(padding, str) and padding not in ("same", "valid"):
            raise InputError(f"padding must be 'same', 'valid' or a size, got {padding!r}")
        reuse_freed_memory()
        if groups is None:
            groups = in_channels if in_channels == out_channels else 1
        self.in_channels, self.out_channels, self.groups = in_channels, out_channels, groups
        self.kernel_size, self.stride = _pair(kernel_size), _pair(stride)
        self.padding, self.dilation = padding, _pair(dilation)
        self._margins = self._margins_beyond_same_size()
        self.is_depthwise = groups == in_channels == out_channels

        # The next four names and their shapes are those of the authors' layer.
        self.base_conv = DepthwiseConv2d(
            in_channels, kernel_size, dilation=dilation, bias=bias and self.is_depthwise
        )
        self.base_scale = _Scale(in_channels, 1.0)
        self.wavelet_convs = nn.ModuleList(
            DepthwiseConv2d(_BANDS * in_channels, kernel_size, dilation=dilation, bias=False)
            for _ in range(wt_levels)
        )
        self.wavelet_scale = nn.ModuleList(
            _Scale(_BANDS * in_channels, 0.1) for _ in range(wt_levels)
        )
        self.transform = WaveletTransform(in_channels, wt_type)
        self.pointwise = (
            nn.Identity()
            if self.is_depthwise
            else nn.Conv2d(in_channels, out_channels, 1, groups=groups, bias=bias)
        )

    def forward(self, x: Tensor) -> Tensor:
        is_channels_last = x.is_contiguous(memory_format=torch.channels_last)
        x = x.contiguous(memory_format=torch.channels_last)
        if max(self._margins) > 0:
            x = F.pad(x, [max(margin, 0) for margin in self._margins])
        with without_cpu_autocast(x) as x:
            weight, bias = self.base_scale.fold_into(self.base_conv)
            from_bands = self._filter_bands(x, level=0) if self.wavelet_convs else 0
            out = depthwise_conv2d(x, weight, bias, self.dilation).add_(from_bands)
        if min(self._margins) < 0:
            out = F.pad(out, [min(margin, 0) for margin in self._margins])
        if self.stride != (1, 1):
            out = out[:, :, :: self.stride[0], :: self.stride[1]]
        layout = torch.channels_last if is_channels_last else torch.contiguous_format
        return self.pointwise(out).contiguous(memory_format=layout)

    def init_weights(self) -> None:
        """Do nothing: MMCV's ConvModule leaves a layer with this method as it was built."""

    @torch.no_grad()
    def absorb_affine(self, gain: Tensor, offset: Tensor) -> None:
        """Make a depthwise layer give ``gain * output + offset``, one of each per channel."""
        weight, bias = self.base_scale.fold_into(self.base_conv)
        self.base_conv.weight.copy_(weight * gain[:, None, None, None])
        self.base_conv.bias = nn.Parameter(offset if bias is None else gain * bias + offset)
        self.base_scale.weight.fill_(1)
        for scale in self.wavelet_scale.parameters():
            scale.mul_(gain.repeat_interleave(_BANDS).view_as(scale))

    def _filter_bands(self, x: Tensor, level: int) -> Tensor:
        """Return :math:`Z` of this level, which includes the levels below."""
        bands, low = self.transform(x)
        scale, conv = cast(_Scale, self.wavelet_scale[level]), self.wavelet_convs[level]
        weight, _ = scale.fold_into(cast(nn.Conv2d, conv))
        # The parameters list each channel's four bands, and the transform each band's channels.
        weight = weight.unflatten(0, (-1, _BANDS)).transpose(0, 1).flatten(0, 1)
        bands = depthwise_conv2d(bands, weight, None, self.dilation)
        below = self._filter_bands(low, level + 1) if level + 1 < len(self.wavelet_convs) else None
        return self.transform.inverse(bands, x.shape[2:], below)

    def _margins_beyond_same_size(self) -> tuple[int, int, int, int]:
        """Return what ``padding`` adds on the left, right, top and bottom; negative crops."""
        if self.padding == "same":
            return 0, 0, 0, 0
        rows, columns = _pair(0 if self.padding == "valid" else self.padding)
        (top, bottom), (left, right) = same_padding(self.kernel_size, self.dilation)
        return columns - left, columns - right, rows - top, rows - bottom

    def _load_from_state_dict(self, state: dict[str, Tensor], prefix: str, *args: Any) -> None:
        # The authors' layer stores its fixed filters; ours are rebuilt from `wt_type`.
        if (stored := state.get(f"{prefix}wt_filter")) is not None:
            low = self.transform.analysis[0, 0].float().cpu()
            ours, theirs = low.outer(low), stored[0, 0].float().cpu()
            if ours.shape != theirs.shape or not ours.allclose(theirs, atol=1e-2):
                raise InputError(
                    f"{prefix}wt_filter is of another wavelet than {self.transform.wavelet!r}; set "
                    "wt_type to the one that it was trained with, by the authors' default 'db1'"
                )
        for name in ("wt_filter", "iwt_filter", "stride_filter"):
            state.pop(prefix + name, None)
        super()._load_from_state_dict(state, prefix, *args)


class _Scale(nn.Module):
    """A learned gain per channel, applied to the kernel so that it costs no pass over the map."""

    def __init__(self, channels: int, initial: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.full((1, channels, 1, 1), initial))

    def fold_into(self, conv: nn.Conv2d) -> tuple[Tensor, Tensor | None]:
        gain = self.weight.flatten()
        bias = None if conv.bias is None else conv.bias * gain
        return conv.weight * gain[:, None, None, None], bias
