"""The one normalisation of infrared frames. Every weight file depends on it."""

from collections.abc import Callable, Iterable, Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from mmseg_istd.models.layers.tracing import is_traced

_REJECTION_ROUNDS = 3
_OUTLIER_DEVIATIONS = 8.0
# Larger values are no-data markers, and their squares would overflow.
_MAX_MAGNITUDE = 1e15
# Beyond this many deviations a pixel is a defect, however many lie together.
_DEFECT_DEVIATIONS = 256.0
_PEAK_UNITS = 5.0
_LIMIT_UNITS = 16.0
# Working in strips of this many pixels keeps a large frame's temporaries small.
_STRIP_PIXELS = 2**20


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
    score = _standard_scores(frames)
    # A cluster stuck at full scale has no flanks, so nothing of it is left. A saturated target has.
    ceiling = score.amax((2, 3), keepdim=True).clamp(max=_DEFECT_DEVIATIONS)
    peaks = [_brightest_patch(strip, ceiling) for strip in _strips(score, overlap=1)]
    unit = (1 + (torch.stack(peaks).amax(0) / _PEAK_UNITS).square()).sqrt()
    return (score / unit).clamp_(-_LIMIT_UNITS, _LIMIT_UNITS)


def _strips(frames: Tensor, overlap: int = 0) -> list[Tensor]:
    if is_traced():
        return [frames]
    height, width = frames.shape[2:]
    rows = max(_STRIP_PIXELS // width, 1)
    return [frames[:, :, top : top + rows + overlap] for top in range(0, height, rows)]


def _standard_scores(frames: Tensor) -> Tensor:
    """Return each pixel's distance from the background level, in deviations; 0 where invalid."""
    greys, validity = zip(*map(_grey, _strips(frames)), strict=True)
    kept = [is_valid.float() for is_valid in validity]
    center, deviation = _background(greys, kept)
    for _ in range(_REJECTION_ROUNDS):
        for index, grey in enumerate(greys):
            kept[index] = kept[index] * (center(grey).abs() <= _OUTLIER_DEVIATIONS * deviation)
        center, narrower = _background(greys, kept)
        # On a noise-free background, only the outliers can set a scale.
        deviation = torch.where(narrower > 0, narrower, deviation)
    del kept
    scores = [
        torch.where(is_valid & (deviation > 0), center(grey) / deviation, 0.0)
        for grey, is_valid in zip(greys, validity, strict=True)
    ]
    del greys, validity
    return torch.cat(scores, dim=2)


def _grey(strip: Tensor) -> tuple[Tensor, Tensor]:
    grey = strip.to(torch.float32, memory_format=torch.contiguous_format)
    if is_traced() or grey.shape[1] > 1:
        grey = grey.mean(1, keepdim=True)
    is_valid = grey.abs() < _MAX_MAGNITUDE
    return torch.where(is_valid, grey, 0.0), is_valid


def _brightest_patch(score: Tensor, ceiling: Tensor) -> Tensor:
    """Return the highest score below ``ceiling`` that all four pixels of a 2×2 patch reach."""
    padded = F.pad(score, (0, 1, 0, 1))
    pairs = torch.minimum(padded[..., 1:], padded[..., :-1])
    patches = torch.minimum(pairs[..., 1:, :], pairs[..., :-1, :])
    return torch.where(patches < ceiling, patches, 0.0).amax((2, 3), keepdim=True)


def _background(
    greys: Sequence[Tensor], kept: Sequence[Tensor]
) -> tuple[Callable[[Tensor], Tensor], Tensor]:
    """Return a function that subtracts the mean of the kept pixels, and their deviation."""
    count = _total(kept).clamp(min=1)

    def mean(strips: Iterable[Tensor]) -> Tensor:
        return _total(map(torch.mul, strips, kept)) / count

    def center(grey: Tensor) -> Tensor:
        return grey - level - correction

    level = mean(greys)
    # The second pass removes the rounding error of the first, which grows with the offset.
    correction = mean(grey - level for grey in greys)
    return center, mean(center(grey).square() for grey in greys).sqrt()


def _total(strips: Iterable[Tensor]) -> Tensor:
    # Rows first, since a runtime that adds a million floats in turn loses the small ones.
    return torch.cat([strip.sum(3, keepdim=True) for strip in strips], 2).sum(2, keepdim=True)
