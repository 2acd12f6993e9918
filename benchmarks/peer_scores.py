"""Our scores as pyirstdmetrics computes them: the tests' oracle and the benchmarks' baseline."""

import numpy as np
import py_irstd_metrics as peer

from mmseg_istd.evaluation.counting import CURVE_THRESHOLDS, ROC_LEVELS


def peer_scores(pairs, *, curves=False):
    """Score ``(probability, mask)`` pairs; with ``curves``, also sweep the thresholds."""
    pooled = dict(with_dynamic=False, with_binary=True, sample_based=False)
    swept = dict(pooled, with_dynamic=curves)
    pixels = peer.CMMetrics(
        num_bins=ROC_LEVELS,
        metric_handlers={
            "IoU": peer.IoUHandler(**pooled),
            "nIoU": peer.IoUHandler(sample_based=True),
            "Precision": peer.PrecisionHandler(**pooled),
            "Recall": peer.RecallHandler(**swept),
            "F1": peer.FmeasureHandler(**pooled, beta=1),
            "FPR": peer.FPRHandler(**swept),
        },
    )
    thresholds = CURVE_THRESHOLDS if curves else (0.5,)
    targets = peer.ProbabilityDetectionAndFalseAlarmRate(num_bins=len(thresholds))
    targets.thresholds = np.float32(thresholds)
    for probability, mask in pairs:
        pixels.update(probability, mask)
        targets.update(probability, mask)

    scores = {name: 100 * float(result["binary"]) for name, result in pixels.get().items()}
    scores["FPR"] *= 1e4
    rates = targets.get()
    curve = {"Pd": 100 * rates["probability_detection"], "Fa": 1e6 * rates["false_alarm"]}
    return scores | {name: values[thresholds.index(0.5)] for name, values in curve.items()}, curve
