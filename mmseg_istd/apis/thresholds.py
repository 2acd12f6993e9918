"""Choosing the threshold that meets a false-alarm budget on labelled frames."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.apis.detector import Detector, cut
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.counting import count_frame
from mmseg_istd.evaluation.scores import compute_scores

_BELOW_HALF = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
THRESHOLDS = (*_BELOW_HALF, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999)


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, and the figures of ``ISTDMetric`` that it gave."""

    threshold: float
    scores: dict[str, float]


def pick_threshold(
    detector: Detector, frames: Iterable[tuple[NDArray, NDArray[np.bool_]]], max_fa: float
) -> OperatingPoint:
    """Return the one of ``THRESHOLDS`` with the best Pd at an Fa of at most ``max_fa``.

    Among equals it is the one nearest 0.5, where outlines are best.

    Args:
        detector: Its ``min_area`` applies, and its own threshold does not.
        frames: Pairs of a frame and its mask, none of which the model was trained on.
        max_fa: The budget, in false pixels a million.
    """
    counts: dict[float, list] = {threshold: [] for threshold in THRESHOLDS}
    for frame, truth in frames:
        probability = detector.detect(frame).probability
        for threshold, so_far in counts.items():
            mask = cut(probability, threshold, detector.min_area)
            so_far.append(count_frame(mask.astype(np.float32), truth))
    points = [OperatingPoint(key, compute_scores(value)) for key, value in counts.items()]
    if math.isnan(points[0].scores["Fa"]):
        raise InputError("there are no frames to choose a threshold on")
    affordable = [point for point in points if point.scores["Fa"] <= max_fa]
    if not affordable:
        least = min(point.scores["Fa"] for point in points)
        raise InputError(f"no threshold keeps Fa within {max_fa:g}; the lowest Fa is {least:.2f}")
    return max(affordable, key=lambda p: (np.nan_to_num(p.scores["Pd"]), -abs(p.threshold - 0.5)))
