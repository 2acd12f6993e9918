"""Pipeline steps. Importing them registers them with MMSeg."""

from mmseg_istd.datasets.transforms.clutter import RandomClutter
from mmseg_istd.datasets.transforms.geometric import (
    RandomFlipRotate,
    RandomTargetCrop,
    RandomZoomRotate,
)
from mmseg_istd.datasets.transforms.photometric import RandomDefectivePixels, RandomIntensity
from mmseg_istd.datasets.transforms.preparing import BinarizeMask, NormalizeFrame
from mmseg_istd.datasets.transforms.removal import RandomTargetFade, RandomTargetRemoval
from mmseg_istd.datasets.transforms.resizing import ResizeFrame

__all__ = [
    "BinarizeMask",
    "NormalizeFrame",
    "RandomClutter",
    "RandomDefectivePixels",
    "RandomFlipRotate",
    "RandomIntensity",
    "RandomTargetCrop",
    "RandomTargetFade",
    "RandomTargetRemoval",
    "RandomZoomRotate",
    "ResizeFrame",
]
