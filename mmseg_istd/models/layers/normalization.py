"""The one normalisation of infrared frames. Every weight file depends on it."""

import torch
from torch import Tensor
from torch.nn import functional as F

_REJECTION_ROUNDS = 3
_OUTLIER_DEVIATIONS = 8.0
# Larger values are no-data markers, and their squares would overflow.
_MAX_MAGNITUDE = 1e15
# Beyond this many deviations a pixel is a defect, however many lie together.
_DEFECT_DEVIATIONS = 256.0
_PEAK_UNITS = 5.0
_LIMIT_UNITS = 16.0


def normalize_frames(frames: Tensor) -> Tensor:
    """Express each frame in units of its own contrast, about its own background level.

    Channels are averaged, so RGB and BGR agree. The level and deviation are the mean and standard
    deviation of the pixels that survive a few rounds of outlier rejection. The unit is that
    deviation, widened by the frame's brightest 2×2 patch: on a smooth sky, the deviation alone
    would blow compression specks up to the size of targets. All of this follows any gain and
    offset, and hot pixels move none of it. The result is capped, which bounds what one pixel can
    do to the network. NaN and infinite pixels, and all of a constant frame, become 0.

    Apply it to whole frames, before any crop, pad or tile.

    Shape:
        - frames: ``(N, C, H, W)``, any real type
        - output: ``(N, 1, H, W)``, float32
    """
    grey = frames.float()
    if grey.shape[1] > 1:
        grey = grey.mean(1, keepdim=True)
    is_valid = grey.abs() < _MAX_MAGNITUDE
    grey = torch.where(is_valid, grey, 0.0)

    kept = is_valid.float()
    residual, deviation = _center(grey, kept)
    for _ in range(_REJECTION_ROUNDS):
        kept = kept * (residual.abs() <= _OUTLIER_DEVIATIONS * deviation)
        residual, narrower = _center(grey, kept)
        # On a noise-free background, only the outliers can set a scale.
        deviation = torch.where(narrower > 0, narrower, deviation)

    score = torch.where(is_valid & (deviation > 0), residual / deviation, 0.0)
    unit = (1 + (_brightest_patch(score) / _PEAK_UNITS).square()).sqrt()
    return (score / unit).clamp(-_LIMIT_UNITS, _LIMIT_UNITS)


def _brightest_patch(score: Tensor) -> Tensor:
    """Return the highest score that all four pixels of a 2×2 patch reach, defects apart."""
    padded = F.pad(score, (0, 1, 0, 1))
    pairs = torch.minimum(padded[..., 1:], padded[..., :-1])
    patches = torch.minimum(pairs[..., 1:, :], pairs[..., :-1, :])
    # A cluster stuck at full scale has no flanks, so nothing of it is left. A saturated target has.
    ceiling = score.amax((2, 3), keepdim=True).clamp(max=_DEFECT_DEVIATIONS)
    return torch.where(patches < ceiling, patches, 0.0).amax((2, 3), keepdim=True)


def _center(grey: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
    """Return ``grey`` less the mean of its kept pixels, and their standard deviation."""
    count = kept.sum((2, 3), keepdim=True).clamp(min=1)

    def mean(values: Tensor) -> Tensor:
        return (values * kept).sum((2, 3), keepdim=True) / count

    # The second pass removes the rounding error of the first, which grows with the offset.
    residual = grey - mean(grey)
    residual = residual - mean(residual)
    return residual, mean(residual.square()).sqrt()
