"""The scores of a set of frames, from their counts. An undefined figure is NaN."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.evaluation.counting import CURVE_THRESHOLDS, ROC_LEVELS, FrameCounts

_PERCENT, _PER_MILLION = 100, 1e6
_COLUMNS = (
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
    columns = frame_columns(frames)
    total = {name: int(column.sum()) for name, column in columns.items()}
    hits, extra, missed = (total[name] for name in _COLUMNS[1:4])
    unions = columns["true_positives"] + columns["false_positives"] + columns["false_negatives"]
    frame_ious = columns["true_positives"][unions > 0] / unions[unions > 0]
    false_rate, true_rate = _roc(frames)
    return {
        "IoU": _PERCENT * _ratio(hits, hits + extra + missed),
        "nIoU": _PERCENT * _ratio(math.fsum(frame_ious), len(frame_ious)),
        "Pd": _PERCENT * _ratio(total["detected"], total["targets"]),
        "Fa": _PER_MILLION * _ratio(total["false_alarm_pixels"], total["pixels"]),
        "Precision": _PERCENT * _ratio(hits, hits + extra),
        "Recall": _PERCENT * _ratio(hits, hits + missed),
        "F1": _PERCENT * _ratio(2 * hits, 2 * hits + extra + missed),
        "FPR": _PER_MILLION * _ratio(extra, total["pixels"] - hits - missed),
        "AUC": _PERCENT * float(np.diff(false_rate) @ (true_rate[1:] + true_rate[:-1]) / 2),
    }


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
    return {name: np.array([getattr(f, name) for f in frames], np.int64) for name in _COLUMNS}


def _roc(frames: Sequence[FrameCounts]) -> tuple[NDArray, NDArray]:
    levels = sum((frame.levels for frame in frames), np.zeros((2, ROC_LEVELS), np.int64))
    background, target = np.pad(levels[:, ::-1].cumsum(axis=1), ((0, 0), (1, 0)))
    return background * _ratio(1, background[-1]), target * _ratio(1, target[-1])


def _ratio(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
