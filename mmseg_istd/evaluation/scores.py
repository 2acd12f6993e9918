"""The scores of a set of frames, from their counts. An undefined figure is NaN."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.evaluation.counting import CURVE_THRESHOLDS, ROC_LEVELS, FrameCounts

Columns = Mapping[str, Any]

_PERCENT, _PER_MILLION = 100, 1e6
COLUMNS = (
    "pixels",
    "true_positives",
    "false_positives",
    "false_negatives",
    "targets",
    "detected",
    "false_alarms",
    "false_alarm_pixels",
)

UNITS = {
    "IoU": "%",
    "nIoU": "%",
    "Pd": "%",
    "Fa": "1e-6",
    "Precision": "%",
    "Recall": "%",
    "F1": "%",
    "FPR": "1e-6",
    "AUC": "%",
}


def compute_scores(frames: Sequence[FrameCounts]) -> dict[str, float]:
    """Return the figures of ``UNITS``, which ``docs/metrics.md`` defines."""
    false_rate, true_rate = _roc(frames)
    area = float(np.diff(false_rate) @ (true_rate[1:] + true_rate[:-1]) / 2)
    return {**column_scores(frame_columns(frames)), "AUC": _PERCENT * area}


def column_scores(columns: Columns) -> dict[str, float]:
    """Return the figures that follow from ``frame_columns``: all but AUC."""
    return {
        name: scale * _ratio(math.fsum(part), math.fsum(whole))
        for name, (scale, part, whole) in frame_terms(columns).items()
    }


def frame_terms(columns: Columns) -> dict[str, tuple[float, NDArray, NDArray]]:
    """Define each figure as a scale, times a sum over the frames, over another such sum."""
    count = {name: np.asarray(columns[name], np.int64) for name in COLUMNS}
    hits, extra, missed = (count[name] for name in COLUMNS[1:4])
    union = hits + extra + missed
    return {
        "IoU": (_PERCENT, hits, union),
        "nIoU": (_PERCENT, hits / np.maximum(union, 1), union > 0),
        "Pd": (_PERCENT, count["detected"], count["targets"]),
        "Fa": (_PER_MILLION, count["false_alarm_pixels"], count["pixels"]),
        "Precision": (_PERCENT, hits, hits + extra),
        "Recall": (_PERCENT, hits, hits + missed),
        "F1": (_PERCENT, 2 * hits, hits + union),
        "FPR": (_PER_MILLION, extra, count["pixels"] - hits - missed),
    }


def compute_details(frames: Sequence[FrameCounts], threshold: float) -> dict[str, Any]:
    """Return what a result record holds of the frames, beside their scores."""
    curves, columns = compute_curves(frames), frame_columns(frames)
    return {"threshold": threshold, "curves": curves, "frames": columns}


def compute_curves(frames: Sequence[FrameCounts]) -> dict[str, dict[str, Any]]:
    """Return the ROC, from the strictest threshold down, and Pd against Fa; units as ``UNITS``."""
    false_rate, true_rate = _roc(frames)
    detected, false_pixels = sum((frame.curve for frame in frames), np.zeros((2, 1), np.int64))
    targets, pixels = sum(f.targets for f in frames), sum(f.pixels for f in frames)
    return {
        "roc": {"FPR": _PER_MILLION * false_rate, "TPR": _PERCENT * true_rate},
        "pd_fa": {
            "threshold": CURVE_THRESHOLDS,
            "Pd": _PERCENT * detected * _ratio(1, targets),
            "Fa": _PER_MILLION * false_pixels * _ratio(1, pixels),
        },
    }


def frame_columns(frames: Sequence[FrameCounts]) -> dict[str, NDArray[np.int64]]:
    """Return the single counts, one array over the frames for each."""
    return {name: np.array([getattr(f, name) for f in frames], np.int64) for name in COLUMNS}


def _roc(frames: Sequence[FrameCounts]) -> tuple[NDArray, NDArray]:
    levels = sum((frame.levels for frame in frames), np.zeros((2, ROC_LEVELS), np.int64))
    background, target = np.pad(levels[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0)))
    return background * _ratio(1, background[-1]), target * _ratio(1, target[-1])


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
