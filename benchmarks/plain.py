"""The plain form: the paper's equations as written, with dense 2-D filter banks, in float32 and
the default memory layout. It is the benchmarks' baseline and the tests' oracle.

Each class has the parameters of the part that it stands for, so one state dict loads into both.
"""

import pywt
import torch
from mmseg.registry import MODELS
from torch import nn
from torch.nn import functional as F

from mmseg_istd.models import HMFF, HMFFNeck, ISTDHead, WTConv2d, WTResNet
from mmseg_istd.models.layers.winograd import WinogradConv2d


def _convolve(conv, x):
    return F.conv2d(x, conv.weight, conv.bias, 1, "same", conv.dilation, conv.groups)


class PlainWTConv2d(WTConv2d):
    """Eq. 1 to 8, for a depthwise layer of stride 1 that keeps its input's size."""

    def forward(self, x):
        channels = x.shape[1]
        if not hasattr(self, "banks"):
            self.banks = self._dense_banks(channels, x)
        analysis, synthesis = self.banks
        border = analysis.shape[-1] // 2 - 1

        low, levels = x, []
        for conv, scale in zip(self.wavelet_convs, self.wavelet_scale, strict=True):
            height, width = low.shape[2:]
            if height % 2 or width % 2:
                low = F.pad(low, (0, width % 2, 0, height % 2))
            bands = F.conv2d(low, analysis, stride=2, padding=border, groups=channels)
            low = bands[:, ::4]
            levels.append((scale.weight * _convolve(conv, bands), height, width))

        below = 0
        for filtered, height, width in reversed(levels):
            filtered = filtered.unflatten(1, (channels, 4))
            bands = torch.cat([(filtered[:, :, 0] + below)[:, :, None], filtered[:, :, 1:]], 2)
            below = F.conv_transpose2d(
                bands.flatten(1, 2), synthesis, stride=2, padding=border, groups=channels
            )[:, :, :height, :width]
        return self.base_scale.weight * _convolve(self.base_conv, x) + below

    def _dense_banks(self, channels, like):
        filters = torch.tensor(pywt.Wavelet(self.transform.wavelet).filter_bank).to(like.device)
        return [
            torch.stack([torch.outer(down, across) for across in pair for down in pair])
            .repeat(channels, 1, 1)[:, None]
            .to(self.base_conv.weight.dtype)
            for pair in (filters[:2].flip(1), filters[2:])
        ]


class PlainHMFF(HMFF):
    """Eq. 9 to 17."""

    def forward(self, encoder, decoder):
        local = _convolve(self.dilated_conv, _convolve(self.local_conv, encoder))
        pools = torch.cat([decoder.mean(1, keepdim=True), decoder.max(1, keepdim=True).values], 1)
        fused = self.local_projection(local) + self.global_projection(pools)
        first, second = self.selection(fused).softmax(1).split(1, 1)
        selected_encoder = first * encoder + encoder
        selected_decoder = second * decoder + decoder
        woven_encoder = selected_decoder.sigmoid() * selected_encoder
        woven_decoder = selected_encoder.sigmoid() * selected_decoder
        return self.out_projection(woven_encoder * woven_decoder + encoder)


class _PlainPart(nn.Module):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        for module in self.modules():
            if type(module) in _PLAIN_LAYERS:
                module.__class__ = _PLAIN_LAYERS[type(module)]
        self.to(memory_format=torch.contiguous_format)


_PLAIN_LAYERS = {WTConv2d: PlainWTConv2d, HMFF: PlainHMFF, WinogradConv2d: nn.Conv2d}


@MODELS.register_module()
class PlainWTResNet(_PlainPart, WTResNet):
    def forward(self, x):
        x, features = self.contrast(x).contiguous(), []
        for level in self.levels:
            x = level(x)
            features.append(x)
        return features


@MODELS.register_module()
class PlainHMFFNeck(_PlainPart, HMFFNeck):
    def forward(self, inputs):
        outputs = [inputs[-1]]
        for level, skip in zip(self.levels[::-1], inputs[-2::-1], strict=True):
            outputs.insert(0, level(skip, outputs[0]))
        return outputs


@MODELS.register_module()
class PlainISTDHead(_PlainPart, ISTDHead):
    pass


# Config options that turn one of our models into its plain form.
PLAIN_OPTIONS = {
    "model.backbone.type": "PlainWTResNet",
    "model.neck.type": "PlainHMFFNeck",
    "model.decode_head.type": "PlainISTDHead",
}
