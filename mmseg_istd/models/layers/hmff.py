"""Hierarchical multi-scale feature fusion, the skip connection of WT-HMFF."""

import torch
from mmcv.cnn import build_conv_layer
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError
from mmseg_istd.models.layers.compiled import deformable_cfg
from mmseg_istd.models.layers.depthwise import DepthwiseConv2d


class HMFF(nn.Module):
    r"""Fuse an encoder map :math:`X_e` with a decoder map :math:`X_d` (the paper's Eq. 9 to 17).

    .. math::
        F &= \mathrm{Conv}_{1 \times 1}(\mathrm{DC}(\mathrm{DW}(X_e)))
            + \mathrm{Conv}_{1 \times 1}([\mathrm{mean}_c X_d, \max_c X_d]) \\
        W_1, W_2 &= \mathrm{softmax}(\mathrm{Conv}_{1 \times 1}(F)) \\
        Y &= \mathrm{Conv}_{1 \times 1}(
            \mathrm{silu}((1 + W_1) X_e) \odot \mathrm{silu}((1 + W_2) X_d) + X_e)

    A softmax over two channels is the sigmoid of their difference, and everything between the
    context maps and that difference is linear. So :math:`F` is never formed: its three 1×1
    convolutions keep their own parameters but are applied as one vector.

    Args:
        channels: Width of both maps.
        dcn: ``dict(type='DCNv2')`` makes the depthwise convolution DW deformable.

    Shape:
        - encoder, decoder and output: ``(N, channels, H, W)``
    """

    def __init__(self, channels: int, *, dcn: dict | None = None) -> None:
        super().__init__()
        self.local_conv = (
            build_conv_layer(deformable_cfg(dcn), channels, channels, 3, padding=1, groups=channels)
            if dcn
            else DepthwiseConv2d(channels, 3)
        )
        self.dilated_conv = DepthwiseConv2d(channels, 3, dilation=2)
        self.local_projection = nn.Conv2d(channels, channels, 1)
        self.global_projection = nn.Conv2d(2, channels, 1)
        self.selection = nn.Conv2d(channels, 2, 1)
        self.out_projection = nn.Conv2d(channels, channels, 1)

    def forward(self, encoder: Tensor, decoder: Tensor) -> Tensor:
        if encoder.shape != decoder.shape:
            raise InputError(
                f"HMFF fuses maps of one shape, got {tuple(encoder.shape)} and "
                f"{tuple(decoder.shape)}; resize and project the decoder's first, as HMFFNeck does"
            )
        share = self._encoder_share(encoder, decoder)
        # Without a backward pass to serve, each step can overwrite the last.
        in_place = not torch.is_grad_enabled()
        gated_encoder = F.silu(encoder * (1 + share), in_place)
        gated_decoder = F.silu(decoder * (2 - share), in_place)
        woven = gated_encoder.mul_(gated_decoder) if in_place else gated_encoder * gated_decoder
        return self.out_projection(woven.add_(encoder))

    def _encoder_share(self, encoder: Tensor, decoder: Tensor) -> Tensor:
        """Return :math:`W_1` as ``(N, 1, H, W)``."""
        assert self.selection.bias is not None
        assert self.local_projection.bias is not None and self.global_projection.bias is not None
        contrast = (self.selection.weight[0] - self.selection.weight[1]).flatten()
        local_weight = contrast @ self.local_projection.weight.flatten(1)
        mean_weight, max_weight = contrast @ self.global_projection.weight.flatten(1)
        bias = contrast @ (self.local_projection.bias + self.global_projection.bias)
        bias = bias + self.selection.bias[0] - self.selection.bias[1]

        local = self.dilated_conv(self.local_conv(encoder)).permute(0, 2, 3, 1)
        semantic = decoder.permute(0, 2, 3, 1)
        logit = local @ local_weight + bias
        # amax is the quicker one forward, and max backward.
        peak = semantic.max(-1).values if semantic.requires_grad else semantic.amax(-1)
        logit = logit + mean_weight * semantic.mean(-1) + max_weight * peak
        return logit.sigmoid().unsqueeze(1)
