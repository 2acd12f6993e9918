"""Detectors without learned weights, as parts of MMSeg's ``EncoderDecoder``."""

from mmseg_istd.models.classical.ipi import IPI
from mmseg_istd.models.classical.threshold_head import ThresholdHead
from mmseg_istd.models.classical.top_hat import TopHat
from mmseg_istd.models.classical.wslcm import WSLCM

__all__ = ["IPI", "WSLCM", "ThresholdHead", "TopHat"]
