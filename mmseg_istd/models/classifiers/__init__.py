"""Pixel classification of multimodal scenes: a JDQN for each modality, fused by a DMN."""

from mmseg_istd.models.classifiers import stages
from mmseg_istd.models.classifiers.fusion import (
    AverageFusion,
    DeepMaxoutNetwork,
    MajorityVoteFusion,
)
from mmseg_istd.models.classifiers.jdqn import JDQN
from mmseg_istd.models.classifiers.multimodal import MultimodalClassifier

__all__ = [
    "JDQN",
    "AverageFusion",
    "DeepMaxoutNetwork",
    "MajorityVoteFusion",
    "MultimodalClassifier",
    "stages",
]
