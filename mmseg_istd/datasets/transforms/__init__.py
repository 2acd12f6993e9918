"""Pipeline steps. Importing them registers them with MMSeg."""

from mmseg_istd.datasets.transforms.geometric import RandomFlipRotate, RandomTargetCrop
from mmseg_istd.datasets.transforms.photometric import RandomDefectivePixels, RandomIntensity
from mmseg_istd.datasets.transforms.preparing import BinarizeMask, NormalizeFrame
from mmseg_istd.datasets.transforms.removal import RandomTargetRemoval
from mmseg_istd.datasets.transforms.resizing import ResizeFrame

__all__ = [
    "BinarizeMask",
    "NormalizeFrame",
    "RandomDefectivePixels",
    "RandomFlipRotate",
    "RandomIntensity",
    "RandomTargetCrop",
    "RandomTargetRemoval",
    "ResizeFrame",
]
