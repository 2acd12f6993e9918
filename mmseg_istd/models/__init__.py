"""Model parts. Importing them registers them with MMSeg."""

from mmseg_istd.models.backbones.wt_resnet import WTResNet
from mmseg_istd.models.classical import IPI, WSLCM, ThresholdHead, TopHat
from mmseg_istd.models.classifiers import JDQN, DeepMaxoutNetwork, MultimodalClassifier
from mmseg_istd.models.decode_heads.istd_head import ISTDHead
from mmseg_istd.models.inference import optimize_for_inference
from mmseg_istd.models.layers import HMFF, LocalContrast, WTConv2d, normalize_frames
from mmseg_istd.models.losses.binary import BCELoss, SoftIoULoss
from mmseg_istd.models.necks.hmff_neck import HMFFNeck
from mmseg_istd.models.tta import ISTDTTAModel

__all__ = [
    "HMFF",
    "IPI",
    "JDQN",
    "WSLCM",
    "BCELoss",
    "DeepMaxoutNetwork",
    "HMFFNeck",
    "ISTDHead",
    "ISTDTTAModel",
    "LocalContrast",
    "MultimodalClassifier",
    "SoftIoULoss",
    "ThresholdHead",
    "TopHat",
    "WTConv2d",
    "WTResNet",
    "normalize_frames",
    "optimize_for_inference",
]
