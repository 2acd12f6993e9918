"""What one frame adds to the scores: a fixed number of counts, whatever its size."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.errors import InputError

MATCH_DISTANCE = 3.0
CURVE_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# The levels of an 8-bit map, so that a saved probability map has the ROC of the model's own.
ROC_LEVELS = 256


@dataclass(frozen=True, slots=True)
class FrameCounts:
    """The counts of one frame.

    Attributes:
        pixels: Pixels in the frame.
        true_positives: Target pixels above the threshold.
        false_positives: Background pixels above it.
        false_negatives: Target pixels not above it.
        targets: Components of the ground truth.
        detected: Those matched by a predicted component.
        false_alarms: Predicted components that match no target.
        false_alarm_pixels: Their pixels.
        curve: ``detected`` and ``false_alarm_pixels`` at each of ``CURVE_THRESHOLDS``.
        levels: Background and target pixels at each of ``ROC_LEVELS`` probabilities.
    """

    pixels: int
    true_positives: int
    false_positives: int
    false_negatives: int
    targets: int
    detected: int
    false_alarms: int
    false_alarm_pixels: int
    curve: NDArray[np.int32]
    levels: NDArray[np.int32]


def count_frame(
    probability: NDArray[np.floating], mask: NDArray[np.bool_], threshold: float = 0.5
) -> FrameCounts:
    """Compare an ``(H, W)`` probability map, cut above ``threshold``, with its ground truth."""
    if probability.shape != mask.shape or mask.ndim != 2:
        raise InputError(f"cannot score a {probability.shape} map against a {mask.shape} mask")
    if not 0 < threshold < 1:
        raise InputError(f"threshold must be a probability between 0 and 1, got {threshold}")
    # All but these few pixels are background at every threshold. NaN is among them.
    floor = min(0.25 / ROC_LEVELS, threshold)
    indices = np.flatnonzero(~(probability <= floor))
    values, is_target = probability.ravel()[indices], mask.ravel()[indices]
    if not (values.max(initial=0) <= 1 and probability.min() >= 0):
        raise InputError("predictions must be probabilities in 0 to 1, without NaN")

    truth = Components.of_mask(mask)
    is_predicted = values > threshold
    true_positives = int(np.count_nonzero(is_predicted & is_target))
    outcomes = _count_targets(truth, indices, values, mask.shape[1], (threshold, *CURVE_THRESHOLDS))
    detected, false_alarms, false_alarm_pixels = outcomes[:, 0].tolist()

    level = np.ceil(values * (ROC_LEVELS - 1.0) - 0.5).astype(np.intp)
    levels = np.bincount(level + ROC_LEVELS * is_target, minlength=2 * ROC_LEVELS).reshape(2, -1)
    target_pixels = len(truth.labels)
    levels[:, 0] += (mask.size - target_pixels, target_pixels) - levels.sum(axis=1)
    return FrameCounts(
        pixels=mask.size,
        true_positives=true_positives,
        false_positives=int(np.count_nonzero(is_predicted)) - true_positives,
        false_negatives=target_pixels - true_positives,
        targets=truth.count,
        detected=detected,
        false_alarms=false_alarms,
        false_alarm_pixels=false_alarm_pixels,
        curve=outcomes[::2, 1:].astype(np.int32),
        levels=levels.astype(np.int32),
    )


def match_targets(targets: NDArray[np.float64], predictions: NDArray[np.float64]) -> list[int]:
    """Return the prediction that each target takes, or -1; both are ``(count, 2)`` centroids.

    As is usual in the field, targets go in raster order, and each takes the first unused
    prediction that is less than ``MATCH_DISTANCE`` pixels away.
    """
    by_row = np.argsort(predictions[:, 0])
    rows = predictions[by_row, 0]
    starts = np.searchsorted(rows, targets[:, 0] - MATCH_DISTANCE, side="left")
    stops = np.searchsorted(rows, targets[:, 0] + MATCH_DISTANCE, side="right")
    matches: list[int] = []
    taken: set[int] = set()
    for target, start, stop in zip(targets, starts, stops, strict=True):
        candidates = by_row[start:stop]
        distances = np.sqrt(np.square(predictions[candidates] - target).sum(axis=1))
        match = min(set(candidates[distances < MATCH_DISTANCE].tolist()) - taken, default=-1)
        matches.append(match)
        taken.add(match)
    return matches


def _count_targets(
    truth: Components,
    indices: NDArray[np.intp],
    values: NDArray[np.floating],
    width: int,
    thresholds: tuple[float, ...],
) -> NDArray[np.intp]:
    """Return detected targets, false alarms and their pixels as ``(3, len(thresholds))``."""
    is_candidate = values > min(thresholds)
    rows, columns = np.divmod(indices[is_candidate], width)
    values = values[is_candidate]
    outcomes = []
    # Thresholds that keep equally many pixels keep the same ones.
    by_pixel_count: dict[int, tuple[int, int, int]] = {}
    for threshold in thresholds:
        is_above = values > threshold
        pixels = int(np.count_nonzero(is_above))
        if pixels not in by_pixel_count:
            predicted = Components.of_pixels(rows[is_above], columns[is_above])
            hits = [i for i in match_targets(truth.centroids, predicted.centroids) if i >= 0]
            false_pixels = pixels - predicted.areas[hits].sum()
            by_pixel_count[pixels] = len(hits), predicted.count - len(hits), false_pixels
        outcomes.append(by_pixel_count[pixels])
    return np.array(outcomes).T
