"""One level of the 2-D discrete wavelet transform, as one-dimensional depthwise convolutions."""

from collections.abc import Sequence
from typing import Any

import pywt
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError
from mmseg_istd.models.layers.depthwise import trains_eagerly_on_cpu
from mmseg_istd.models.layers.tracing import crop, is_traced


class WaveletTransform(nn.Module):
    """Split each channel into four half-size bands, and join them again.

    The bands are, in PyWavelets' terms, ``cA, cH, cV, cD`` of ``dwt2(mode='zero')`` less their
    outer coefficients: borders are zero-padded by ``taps / 2 - 1``, so that a band is exactly
    half size. Filtering rows and columns in turn costs ``2 * taps`` multiply-adds a pixel, where
    the dense 2-D bank costs ``taps ** 2``.

    Args:
        channels: Channels of the input.
        wavelet: Name of any discrete PyWavelets wavelet.

    Shape:
        - map: ``(N, C, H, W)``, fastest in channels-last
        - bands: ``(N, 4 * C, ceil(H / 2), ceil(W / 2))``, all channels of ``cA`` first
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

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Return the bands, and ``cA`` alone for the next level."""
        height, width = x.shape[2:]
        if is_traced() or height % 2 or width % 2:
            x = F.pad(x, (0, width % 2, 0, height % 2))
        return (_Split.apply if trains_eagerly_on_cpu(x) else _split)(x, self.analysis)

    def inverse(self, bands: Tensor, size: Sequence[int], low: Tensor | None = None) -> Tensor:
        """Join bands into a map of the given ``(H, W)``, after adding ``low`` to ``cA``."""
        joined = (_Join.apply if trains_eagerly_on_cpu(bands) else _join)(
            bands, low, self.synthesis
        )
        return crop(joined, size)

    def extra_repr(self) -> str:
        return repr(self.wavelet)


def _split(x: Tensor, filters: Tensor) -> tuple[Tensor, Tensor]:
    batch, _, height, _ = x.shape
    across, down = _convolutions(filters)
    sideways = F.conv2d(_regroup(x, batch * height, 1), *across)
    sideways = _regroup(sideways, batch, height)
    (low, vertical), (horizontal, diagonal) = (
        F.conv2d(sideways, *arguments).chunk(2, dim=3) for arguments in down
    )
    return torch.cat([low, horizontal, vertical, diagonal], dim=1), low


def _join(bands: Tensor, extra_low: Tensor | None, filters: Tensor) -> Tensor:
    batch, height = bands.shape[0], 2 * bands.shape[2]
    across, down = _convolutions(filters)
    low, horizontal, vertical, diagonal = bands.chunk(4, dim=1)
    low = low if extra_low is None else low + extra_low
    sideways = _transposed(torch.cat([low, vertical], dim=3), *down[0])
    sideways += _transposed(torch.cat([horizontal, diagonal], dim=3), *down[1])
    return _regroup(_transposed(_regroup(sideways, batch * height, 2), *across), batch, height)


def _convolutions(filters: Tensor) -> tuple[tuple, list[tuple]]:
    """Turn ``(2, C, taps)`` low and high pass filters into ``conv2d``'s arguments.

    Across, each row is an image of its own under a kernel of two rows. Padding gives it two rows
    of output, so one call applies both filters and leaves their results side by side. Down, one
    call for each filter then serves both sides.
    """
    _, channels, taps = map(int, filters.shape)
    border = taps // 2 - 1
    both = filters.flip(0).transpose(0, 1)[:, None]
    across = both, None, (1, 2), (1, border), 1, channels
    return across, [
        (one[:, None, :, None], None, (2, 1), (border, 0), 1, channels) for one in filters
    ]


def _transposed(x: Tensor, *arguments: Any) -> Tensor:
    weight, bias, stride, padding, _, groups = arguments
    return F.conv_transpose2d(x, weight, bias, stride, padding, groups=groups)


def _regroup(x: Tensor, images: int, rows: int) -> Tensor:
    """Deal the pixels out to other images and rows, which in channels-last moves nothing."""
    return x.permute(0, 2, 3, 1).reshape(images, rows, -1, int(x.shape[1])).permute(0, 3, 1, 2)


# Under one filter bank, each direction is the other's adjoint. Saying so spares autograd from
# keeping the maps and from copying them at each split.
class _Split(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, filters: Tensor) -> tuple[Tensor, Tensor]:
        ctx.filters = filters
        return _split(x, filters)

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor, None]:
        bands, low = grads
        return _join(bands, low.contiguous(memory_format=torch.channels_last), ctx.filters), None


class _Join(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, bands: Tensor, extra_low: Tensor | None, filters: Tensor) -> Tensor:
        ctx.filters = filters
        return _join(bands, extra_low, filters)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor | None, None]:
        bands, low = _split(grad, ctx.filters)
        return bands, low if ctx.needs_input_grad[1] else None, None
