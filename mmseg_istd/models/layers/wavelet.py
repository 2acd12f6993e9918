"""One level of the 2-D discrete wavelet transform, as one-dimensional depthwise convolutions."""

from collections.abc import Sequence

import pywt
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError

_ROWS, _COLUMNS = 0, 1


class WaveletTransform(nn.Module):
    """Split each channel into four half-size bands, and join them again.

    The bands are, in PyWavelets' terms, ``cA, cH, cV, cD`` of ``dwt2(mode='zero')`` less their
    outer coefficients: borders are zero-padded by ``taps / 2 - 1``, so that a band is exactly
    half size. Filtering rows and columns in turn costs ``2 * taps`` multiply-adds a pixel, where
    the dense 2-D bank costs ``taps ** 2``.

    Args:
        channels: Channels of the input.
        wavelet: Name of any discrete PyWavelets wavelet.
    """

    analysis: Tensor
    synthesis: Tensor

    def __init__(self, channels: int, wavelet: str = "db4") -> None:
        super().__init__()
        if wavelet not in pywt.wavelist(kind="discrete"):
            raise InputError(
                f"{wavelet!r} is no discrete wavelet; use a name from "
                "pywt.wavelist(kind='discrete'), such as 'haar' or 'db4'"
            )
        self.wavelet = wavelet
        bank = torch.tensor(pywt.Wavelet(wavelet).filter_bank)[:, None].repeat(1, channels, 1)
        # conv2d correlates, so the analysis filters are reversed.
        self.register_buffer("analysis", bank[:2].flip(-1), persistent=False)
        self.register_buffer("synthesis", bank[2:].clone(), persistent=False)

    def forward(self, x: Tensor) -> list[Tensor]:
        """Split ``(N, C, H, W)`` into four bands of ``(N, C, ceil(H / 2), ceil(W / 2))``."""
        height, width = x.shape[2:]
        if torch.compiler.is_exporting() or height % 2 or width % 2:
            x = F.pad(x, (0, width % 2, 0, height % 2))
        return [band for half in self._split(x, _COLUMNS) for band in self._split(half, _ROWS)]

    def inverse(self, bands: Sequence[Tensor], size: Sequence[int]) -> Tensor:
        """Join four bands into a map of the given ``(H, W)``."""
        halves = self._join(bands[:2], _ROWS), self._join(bands[2:], _ROWS)
        joined = self._join(halves, _COLUMNS)
        if torch.compiler.is_exporting() or joined.shape[2:] != tuple(size):
            return joined[:, :, : size[0], : size[1]]
        return joined

    def extra_repr(self) -> str:
        return repr(self.wavelet)

    def _split(self, x: Tensor, axis: int) -> list[Tensor]:
        kernels, stride, padding = _along(self.analysis, axis)
        return [F.conv2d(x, kernel, None, stride, padding, groups=x.shape[1]) for kernel in kernels]

    def _join(self, pair: Sequence[Tensor], axis: int) -> Tensor:
        kernels, stride, padding = _along(self.synthesis, axis)
        low, high = (
            F.conv_transpose2d(x, kernel, None, stride, padding, groups=x.shape[1])
            for x, kernel in zip(pair, kernels, strict=True)
        )
        return low.add_(high)


def _along(
    filters: Tensor, axis: int
) -> tuple[tuple[Tensor, ...], tuple[int, int], tuple[int, int]]:
    """Lay ``(2, C, taps)`` filters along an axis; return them with their stride and padding."""
    border = filters.shape[-1] // 2 - 1
    if axis == _ROWS:
        return filters[:, :, None, :, None].unbind(), (2, 1), (border, 0)
    return filters[:, :, None, None, :].unbind(), (1, 2), (0, border)
