"""Fixed local-contrast maps, from which a small network learns in far fewer steps."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

# In the units of normalize_frames. Differences below these are noise, and are not amplified.
_DETAIL_FLOOR = 0.05
_RANGE_FLOOR = 0.2
_LEVEL_GAIN = 0.3


class LocalContrast(nn.Module):
    r"""Expand each channel of a normalised frame into eight maps. It has no parameters.

    Targets differ in contrast a hundredfold, but are outlined at about the same share of their own
    peak. A ReLU network is slow to learn such a ratio, so it is given three. With
    :math:`s(d) = d / \sqrt{|d| + 0.05}`, the maps are:

    - the level, :math:`0.3 x`;
    - the detail :math:`s(x - \mathrm{mean})`, in windows of 3 (doubled), 9 and 27 pixels;
    - the place in the local range, :math:`(2x - \min - \max) / (\max - \min + 0.2)`, in windows of
      3, 7 and 15;
    - half of :math:`s(\max - \min)`, in the window of 15.

    Shape:
        - input: ``(N, C, H, W)``
        - output: ``(N, 8 * C, H, W)``, channels-last
    """

    MAPS = 8
    REACH = 13

    def forward(self, x: Tensor) -> Tensor:
        x = x.contiguous()
        padded = F.pad(x, (self.REACH,) * 4, mode="replicate")
        maps, total, reach = [_LEVEL_GAIN * x], padded, 0
        for step, gain in ((1, 2.0), (3, 1.0), (9, 1.0)):
            total, reach = _widen(total, step, torch.add), reach + step
            mean = _trim(total, self.REACH - reach) / (2 * reach + 1) ** 2
            maps.append(gain * _compress(x - mean))
        low, high, reach = padded, padded, 0
        for step in (1, 2, 4):
            low, high = _widen(low, step, torch.minimum), _widen(high, step, torch.maximum)
            reach += step
            floor = _trim(low, self.REACH - reach)
            span = _trim(high, self.REACH - reach) - floor
            maps.append((2 * (x - floor) - span) / (span + _RANGE_FLOOR))
        maps.append(0.5 * _compress(span))
        return torch.cat(maps, dim=1).contiguous(memory_format=torch.channels_last)


def _widen(x: Tensor, step: int, combine: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
    """Combine each 3×3 grid of pixels ``step`` apart. Three such passes beat one wide pool."""
    x = combine(combine(x[..., : -2 * step], x[..., step:-step]), x[..., 2 * step :])
    return combine(combine(x[:, :, : -2 * step], x[:, :, step:-step]), x[:, :, 2 * step :])


def _trim(x: Tensor, margin: int) -> Tensor:
    return x[:, :, margin:-margin, margin:-margin] if margin else x


def _compress(difference: Tensor) -> Tensor:
    return difference * (difference.abs() + _DETAIL_FLOOR).rsqrt()
