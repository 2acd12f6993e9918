"""Data sets and transforms. Importing them registers them with MMSeg."""

from mmseg_istd.datasets import transforms
from mmseg_istd.datasets.istd import ISTDDataset
from mmseg_istd.datasets.multimodal_scene import MultimodalSceneDataset, SyntheticSceneDataset
from mmseg_istd.datasets.scenes import generate_scene
from mmseg_istd.datasets.synthetic import SyntheticISTDDataset

__all__ = [
    "ISTDDataset",
    "MultimodalSceneDataset",
    "SyntheticISTDDataset",
    "SyntheticSceneDataset",
    "generate_scene",
    "transforms",
]
