"""What one frame adds to the scores: a fixed number of counts, whatever its size."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.components import Components
from mmseg_istd.errors import InputError, require_threshold

MATCH_DISTANCE = 3.0
CURVE_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
# The levels of an 8-bit map, so that a saved probability map has the ROC of the model's own.
ROC_LEVELS = 256
_MAX_STACKED_PIXELS = 4096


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
    require_threshold(threshold)
    # All but these few pixels are background at every threshold.
    floor = min(0.25 / ROC_LEVELS, threshold)
    indices = np.flatnonzero(probability > floor)
    values, is_target = probability.ravel()[indices], mask.ravel()[indices]
    if not (values.max(initial=0) <= 1 and probability.min() >= 0):
        raise InputError("predictions must be probabilities in 0 to 1, without NaN")

    truth = Components.of_mask(mask)
    is_predicted = values > threshold
    true_positives = int(np.count_nonzero(is_predicted & is_target))
    thresholds = np.array((threshold, *CURVE_THRESHOLDS), values.dtype)
    # A dense map gets its thresholds one at a time, to bound the memory.
    is_sparse = np.count_nonzero(values > thresholds.min()) < _MAX_STACKED_PIXELS
    batches = thresholds.reshape(1 if is_sparse else len(thresholds), -1)
    outcomes = np.hstack([_count_targets(truth, indices, values, mask.shape, b) for b in batches])
    detected, false_alarms, false_alarm_pixels = outcomes[:, 0].astype(int).tolist()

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


def match_targets(
    targets: NDArray[np.float64],
    predictions: NDArray[np.float64],
    attempts: NDArray[np.intp] | None = None,
) -> list[tuple[int, int]]:
    """Pair targets with predictions, by their indices in two ``(count, 2)`` lists of centroids.

    As is usual in the field, targets go in raster order, and each takes the first unused
    prediction that is less than ``MATCH_DISTANCE`` pixels away.

    Args:
        targets: The targets' centroids.
        predictions: The predictions' centroids.
        attempts: Numbers that group the predictions. Each group is matched on its own.
    """
    by_row = np.argsort(predictions[:, 0])
    rows = predictions[by_row, 0]
    starts = rows.searchsorted(targets[:, 0] - MATCH_DISTANCE, side="left")
    counts = rows.searchsorted(targets[:, 0] + MATCH_DISTANCE, side="right") - starts
    target = np.arange(len(targets)).repeat(counts)
    nearby = by_row[np.arange(len(target)) + (starts + counts - counts.cumsum()).repeat(counts)]
    is_close = np.sqrt(np.square(predictions[nearby] - targets[target]).sum(1)) < MATCH_DISTANCE
    target, nearby = target[is_close], nearby[is_close]
    attempt = np.zeros_like(nearby) if attempts is None else attempts[nearby]

    pairs, served, taken = [], set(), set()
    for seeker, group, found in sorted(np.array([target, attempt, nearby]).T.tolist()):
        if (seeker, group) not in served and found not in taken:
            served.add((seeker, group))
            taken.add(found)
            pairs.append((seeker, found))
    return pairs


def _count_targets(
    truth: Components,
    indices: NDArray[np.intp],
    values: NDArray[np.floating],
    shape: tuple[int, ...],
    thresholds: NDArray[np.floating],
) -> NDArray:
    """Return detected targets, false alarms and their pixels as ``(3, len(thresholds))``.

    The masks of all thresholds are labelled in one go, as one tall picture.
    """
    attempt, pixel = np.nonzero(values > thresholds[:, None])
    rows, columns = np.divmod(indices[pixel], shape[1])
    stacked = Components.of_pixels(rows + (shape[0] + 1) * attempt, columns)
    predicted = replace(stacked, rows=rows)
    attempts = predicted.maximum(attempt)
    is_hit = np.zeros(predicted.count, bool)
    is_hit[
        [found for _, found in match_targets(truth.centroids, predicted.centroids, attempts)]
    ] = 1
    weights = is_hit, ~is_hit, ~is_hit * predicted.areas
    return np.array([np.bincount(attempts, weight, len(thresholds)) for weight in weights])
