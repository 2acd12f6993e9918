"""The one normalisation of infrared frames. Every weight file depends on it."""

import torch
from torch import Tensor

_REJECTION_ROUNDS = 3
_OUTLIER_DEVIATIONS = 8.0
# Larger values are no-data markers, and their squares would overflow.
_MAX_MAGNITUDE = 1e15
_KNEE_DEVIATIONS = 3.0
_LIMIT_DEVIATIONS = 256.0


def normalize_frames(frames: Tensor) -> Tensor:
    """Express each frame in deviations from its own background level.

    Channels are averaged, so RGB and BGR agree. The level and deviation are the mean and standard
    deviation of the pixels that survive a few rounds of outlier rejection: they follow any gain
    and offset, and neither hot pixels nor the targets themselves move them. Values beyond a few
    deviations grow as a square root and are capped, which bounds what one pixel can do to the
    network. NaN and infinite pixels, and all of a constant frame, become 0.

    Apply it to whole frames, before any crop, pad or tile. It uses only operations that ONNX has.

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
    score = score.clamp(-_LIMIT_DEVIATIONS, _LIMIT_DEVIATIONS)
    return score * (1 + (score / _KNEE_DEVIATIONS).square()).sqrt().rsqrt()


def _center(grey: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
    """Return ``grey`` less the mean of its kept pixels, and their standard deviation."""
    count = kept.sum((2, 3), keepdim=True).clamp(min=1)

    def mean(values: Tensor) -> Tensor:
        return (values * kept).sum((2, 3), keepdim=True) / count

    # The second pass removes the rounding error of the first, which grows with the offset.
    residual = grey - mean(grey)
    residual = residual - mean(residual)
    return residual, mean(residual.square()).sqrt()
