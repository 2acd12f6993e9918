"""Plain ``nn.Module`` layers and functions."""

from mmseg_istd.models.layers.contrast import LocalContrast
from mmseg_istd.models.layers.hmff import HMFF
from mmseg_istd.models.layers.normalization import normalize_frames
from mmseg_istd.models.layers.residual import BasicBlock, WaveletBlock
from mmseg_istd.models.layers.wavelet import WaveletTransform
from mmseg_istd.models.layers.wtconv import WTConv2d

__all__ = [
    "HMFF",
    "BasicBlock",
    "LocalContrast",
    "WTConv2d",
    "WaveletBlock",
    "WaveletTransform",
    "normalize_frames",
]
