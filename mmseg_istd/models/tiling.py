"""Cutting a frame into tiles on which a model gives what it would on the whole."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

from mmcv.cnn import ConvModule
from torch import nn

from mmseg_istd.models.backbones.wt_resnet import WTResNet
from mmseg_istd.models.decode_heads.istd_head import ISTDHead
from mmseg_istd.models.layers import HMFF, BasicBlock, LocalContrast, WaveletBlock, WTConv2d
from mmseg_istd.models.layers.depthwise import DepthwiseConv2d
from mmseg_istd.models.layers.winograd import WinogradConv2d
from mmseg_istd.models.necks.hmff_neck import HMFFNeck

Window = tuple[slice, slice]

_FULL_HALO_UP_TO = 256
_CONVOLUTIONS = (nn.Conv2d, DepthwiseConv2d, WinogradConv2d)
_CONTAINERS = (nn.Sequential, ConvModule, BasicBlock, WaveletBlock, HMFF)
_POINTWISE = (nn.Identity, nn.BatchNorm2d, nn.ReLU, nn.ReLU6, nn.LeakyReLU, nn.GELU, nn.SiLU)


@dataclass(frozen=True)
class Footprint:
    """What tiling must respect.

    Attributes:
        multiple: Tiles start at multiples of this, so that strides and wavelets keep their phase.
        reach: No output pixel depends on an input pixel farther away.
    """

    multiple: int
    reach: int

    @property
    def halo(self) -> int:
        """The overlap on each side of a tile.

        The outer half of a long reach passes through the outermost taps of dozens of filters in a
        row, and what arrives is smaller than float32 rounding. Tiles would be mostly halo with it.
        """
        return self._round_up(min(self.reach, max(self.reach / 2, _FULL_HALO_UP_TO)))

    def tiles(self, shape: tuple[int, ...], side: int) -> Iterator[tuple[Window, Window, Window]]:
        """Yield each tile's window, and the part to keep as a window of the tile and of the frame.

        A tile is at most ``side`` long, or three halos if that is more.
        """
        for spans in itertools.product(*(self._spans(length, side) for length in shape)):
            window, in_tile, in_frame = zip(*spans, strict=True)
            yield window, in_tile, in_frame

    def _spans(self, length: int, side: int) -> Iterator[tuple[slice, slice, slice]]:
        halo = self.halo
        stride = max((side - 2 * halo) // self.multiple * self.multiple, halo)
        # The first and last tiles need a halo on one side only.
        count = max(math.ceil((length - 2 * halo) / stride), 1)
        stride = self._round_up((length - 2 * halo) / count)
        edges = [0, *(halo + index * stride for index in range(1, count)), length]
        for start, stop in itertools.pairwise(edges):
            origin = max(start - halo, 0)
            yield (
                slice(origin, stop + halo),
                slice(start - origin, stop - origin),
                slice(start, stop),
            )

    def _round_up(self, length: float) -> int:
        return math.ceil(length / self.multiple) * self.multiple


def footprint(model: nn.Module) -> Footprint | None:
    """Return a segmentor's footprint, or ``None`` if it has a part not known to be local.

    Attention, deformable convolutions and group norms, for example, may see the whole frame.
    """
    backbone, neck, head = (getattr(model, n, None) for n in ("backbone", "neck", "decode_head"))
    if not (
        type(backbone) is WTResNet
        and type(neck) is HMFFNeck
        and type(head) is ISTDHead
        and backbone.out_indices == tuple(range(len(backbone.levels)))
        and head.in_index == 0
    ):
        return None
    reach, multiple = _reach(backbone.contrast) + _reach(head.convs), 1
    for level, layers in enumerate(backbone.levels):
        reach += 2**level * _reach(layers)
        depths = [len(m.wavelet_convs) for m in layers.modules() if isinstance(m, WTConv2d)]
        multiple = max(multiple, 2 ** (level + max(depths, default=0)))
    for level, layers in enumerate(neck.levels):
        # Upsampling looks one coarse pixel aside.
        reach += 2**level * (2 + sum(map(_reach, layers.children())))
    if any(isinstance(module, WTConv2d) for part in (neck, head) for module in part.modules()):
        return None
    return Footprint(multiple, int(reach)) if math.isfinite(reach) else None


def _reach(module: nn.Module) -> float:
    """Bound how far a layer looks, in its own pixels. Parallel branches are simply added."""
    if isinstance(module, WTConv2d):
        scale = 2 ** len(module.wavelet_convs)
        taps = module.transform.analysis.shape[-1]
        return (taps - 1) * (scale - 1) + scale * _reach(module.base_conv)
    if isinstance(module, nn.Conv2d) and type(module) in _CONVOLUTIONS:
        return max(module.kernel_size) // 2 * max(module.dilation)
    if type(module) is LocalContrast:
        return LocalContrast.REACH
    if type(module) in _CONTAINERS:
        return sum(map(_reach, module.children()))
    return 0 if type(module) in _POINTWISE else math.inf
