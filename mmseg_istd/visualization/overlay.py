"""A frame with its targets ringed, and magnified beneath it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.evaluation.counting import match_targets
from mmseg_istd.io.images import drop_alpha

# BGR, from the Okabe-Ito palette, which colour-blind readers can tell apart.
COLOURS = {
    "target": (66, 228, 240),
    "hit": (115, 158, 0),
    "miss": (233, 180, 86),
    "false alarm": (0, 94, 213),
}
_MIN_SIDE = 512
_MAX_INSETS = 12
_INSET, _CAPTION, _GAP = 120, 20, 6
_PAPER = 24
_STRETCH_SAMPLES = 2**16
_FONT = cv2.FONT_HERSHEY_SIMPLEX


@dataclass(frozen=True)
class _Mark:
    kind: str
    centre: NDArray[np.float64]
    extent: int


def draw_overlay(
    frame: NDArray,
    mask: NDArray[np.bool_],
    truth: NDArray[np.bool_] | None = None,
    *,
    fixed_size: bool = False,
) -> NDArray[np.uint8]:
    """Return a BGR picture in which no mark covers a target.

    A small frame is enlarged by a whole factor. The first twelve marks are numbered and magnified,
    with the outline of their pixels.

    Args:
        frame: The frame as it was read, of any depth.
        mask: The predicted mask.
        truth: The ground truth. With it, marks are coloured as hit, miss or false alarm.
        fixed_size: Give the insets exactly one row, as a video needs.
    """
    grey = to_grey(frame)
    zoom = max(1, -(-_MIN_SIDE // max(grey.shape)))
    picture = _enlarge(_stretch(grey, clipped_percent=0.05), zoom)
    insets = []
    for number, mark in enumerate(_marks(mask, truth), 1):
        row, column = np.rint((mark.centre + 0.5) * zoom).astype(int).tolist()
        radius = round((0.75 * mark.extent + 3) * zoom) + 4
        cv2.circle(picture, (column, row), radius, COLOURS[mark.kind], 2, cv2.LINE_AA)
        if number <= _MAX_INSETS:
            beside = column + radius + 3 if column < picture.shape[1] / 2 else column - radius - 20
            _write(picture, str(number), (beside, max(row, 14)), mark.kind)
            outlined = truth if truth is not None and mark.kind == "miss" else mask
            insets.append(_inset(grey, outlined, mark, number))
    return _append_insets(picture, insets, fixed_size)


def to_grey(frame: NDArray) -> NDArray[np.float32]:
    colours = drop_alpha(frame)
    # NumPy is ten times slower at reducing a short last axis.
    grey = colours[..., 0].astype(np.float32)
    for channel in range(1, colours.shape[2]):
        grey += colours[..., channel]
    return np.divide(grey, colours.shape[2], out=grey)


def _marks(mask: NDArray[np.bool_], truth: NDArray[np.bool_] | None) -> list[_Mark]:
    def mark_all(components: Components, kinds: list[str]) -> list[_Mark]:
        extents = (components.boxes[:, 2:] - components.boxes[:, :2]).max(axis=1).tolist()
        return list(map(_Mark, kinds, components.centroids, extents))

    predicted = Components.of_mask(mask)
    if truth is None:
        return mark_all(predicted, ["target"] * predicted.count)
    targets = Components.of_mask(truth)
    matches = dict(match_targets(targets.centroids, predicted.centroids))
    hits = set(matches.values())
    on_truth = mark_all(targets, ["hit" if i in matches else "miss" for i in range(targets.count)])
    kinds = ["hit" if index in hits else "false alarm" for index in range(predicted.count)]
    marks = [mark for mark in on_truth if mark.kind == "miss"] + mark_all(predicted, kinds)
    return sorted(marks, key=lambda mark: mark.kind == "false alarm")


def _inset(grey: NDArray, mask: NDArray[np.bool_], mark: _Mark, number: int) -> NDArray[np.uint8]:
    side = max(15, 2 * mark.extent + 1)
    top, left = np.clip(mark.centre.round() - side // 2, 0, np.subtract(grey.shape, side).clip(0))
    window = np.s_[int(top) : int(top) + side, int(left) : int(left) + side]
    patch, outline = (
        cv2.resize(plane, (_INSET, _INSET), interpolation=cv2.INTER_NEAREST_EXACT)
        for plane in (_stretch(grey[window], clipped_percent=0), mask[window].astype(np.uint8))
    )
    inset = np.full((_INSET + _CAPTION, _INSET, 3), _PAPER, np.uint8)
    inset[:_INSET] = patch[..., None]
    contours, _ = cv2.findContours(outline, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(inset, contours, -1, COLOURS[mark.kind])
    _write(inset, f"{number} {mark.kind}", (2, _INSET + 15), mark.kind)
    return inset


def _append_insets(
    picture: NDArray[np.uint8], insets: list[NDArray], one_row: bool
) -> NDArray[np.uint8]:
    height, width = picture.shape[:2]
    across, down = _INSET + _GAP, _INSET + _CAPTION + _GAP
    width = max(width, across + _GAP)
    per_row = (width - _GAP) // across
    rows = 1 if one_row else -(-len(insets) // per_row)
    margins = 0, rows * down, 0, width - picture.shape[1]
    page = cv2.copyMakeBorder(picture, *margins, cv2.BORDER_CONSTANT, value=(_PAPER,) * 3)
    for index, inset in enumerate(insets[: rows * per_row]):
        top, left = height + _GAP + index // per_row * down, _GAP + index % per_row * across
        page[top : top + inset.shape[0], left : left + _INSET] = inset
    return np.asarray(page, np.uint8)


def _stretch(grey: NDArray, clipped_percent: float) -> NDArray[np.uint8]:
    step = max(math.isqrt(grey.size // _STRETCH_SAMPLES), 1)
    sample = grey[::step, ::step]
    finite = sample[np.isfinite(sample)]
    if not finite.size:
        return np.zeros(grey.shape, np.uint8)
    low, high = np.percentile(finite, (clipped_percent, 100 - clipped_percent)).tolist()
    # On a flat background, only the few pixels that were left out have any contrast.
    high = high if high > low else float(np.fmax.reduce(grey, axis=None))
    scaled = np.fmax(grey, low)
    np.minimum(scaled, high, out=scaled)
    scaled -= low
    return cv2.convertScaleAbs(scaled, alpha=255 / (high - low or 1))


def _enlarge(grey: NDArray[np.uint8], zoom: int) -> NDArray[np.uint8]:
    enlarged = cv2.resize(grey, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST_EXACT)
    return np.asarray(cv2.cvtColor(enlarged, cv2.COLOR_GRAY2BGR), np.uint8)


def _write(picture: NDArray, text: str, origin: tuple[int, int], kind: str) -> None:
    cv2.putText(picture, text, origin, _FONT, 0.45, COLOURS[kind], 1, cv2.LINE_AA)
