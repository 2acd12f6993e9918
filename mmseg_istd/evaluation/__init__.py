"""Scoring. Importing this package registers its metrics with MMSeg."""

from mmseg_istd.evaluation.counting import FrameCounts, count_frame
from mmseg_istd.evaluation.istd_metric import ISTDMetric
from mmseg_istd.evaluation.land_cover import LandCoverMetric
from mmseg_istd.evaluation.scores import compute_curves, compute_scores

__all__ = [
    "FrameCounts",
    "ISTDMetric",
    "LandCoverMetric",
    "compute_curves",
    "compute_scores",
    "count_frame",
]
