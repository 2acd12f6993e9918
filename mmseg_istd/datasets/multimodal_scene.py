"""Labelled pixels of co-registered rasters."""

import logging
import weakref
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.logging import print_log
from mmengine.registry import FUNCTIONS
from mmseg.registry import DATASETS
from torch.utils.data import Dataset, get_worker_info

from mmseg_istd.datasets.scene_splits import (
    OPTIMISM_NOTE,
    OPTIMISTIC_METHODS,
    UNLABELLED,
    split_labels,
)
from mmseg_istd.datasets.synthetic_scene import generate_land_cover
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.rasters import Scene, Source, has_data, read_source, source_paths

SUBSETS = ("train", "val", "trainval", "test")

# The subsets of a run share one copy of their scene for as long as any of them lives.
_open_scenes: weakref.WeakValueDictionary[str, Scene] = weakref.WeakValueDictionary()


class _ScenePixels(Dataset):
    """One subset of a scene's labels. An item is a pixel; batch them with ``collate_pixels``."""

    def __init__(
        self,
        name: str,
        scene: Scene,
        classes: Sequence[str],
        label_map: np.ndarray,
        test_map: np.ndarray | None,
        *,
        subset: str = "trainval",
        split: Mapping[str, Any] | None = None,
        validation: Mapping[str, Any] | None = None,
    ) -> None:
        if subset not in SUBSETS:
            raise InputError(f"subset must be one of {SUBSETS}, got {subset!r}")
        splits = []
        if split is not None or test_map is None:
            splits.append({"method": "blocks", **(split or {})})
            pool = label_map if test_map is None else np.maximum(label_map, test_map)
            label_map, test_map = split_labels(pool, **splits[-1])
        if subset in ("train", "val"):
            splits.append({"method": "blocks", **(validation or {})})
            label_map = split_labels(label_map, **splits[-1])[subset == "val"]
        covered = np.any([has_data(raster.values) for raster in scene.modalities.values()], axis=0)
        self.scene = scene
        self.label_map = np.where(covered, test_map if subset == "test" else label_map, UNLABELLED)
        self.pixels = np.flatnonzero(self.label_map >= 0)
        if not len(self.pixels):
            raise InputError(
                f"the {subset} subset has no labelled pixel with data; check the labels, and the "
                "block_size and gap of the split"
            )
        self.name, self.metainfo = name, {"classes": list(classes)}
        self.source = f"{subset} of {' then '.join(map(str, splits)) or 'the given maps'}"
        self.optimistic = bool(splits) and splits[-1]["method"] in OPTIMISTIC_METHODS
        if self.optimistic and subset in ("val", "test"):
            print_log(OPTIMISM_NOTE, "current", logging.WARNING)

    def describe(self) -> dict[str, Any]:
        """Say which pixels these are, for checkpoints and result records."""
        sample = next(iter(self.scene.modalities.values())).values[::4, ::4]
        mark = zlib.crc32(np.nan_to_num(sample).tobytes())
        width = self.scene.shape[1]
        return {
            "dataset": self.name,
            "source": self.source,
            "optimistic": self.optimistic,
            "samples": {f"{p // width},{p % width}": f"{mark:x}:{p}" for p in self.pixels.tolist()},
        }

    def __len__(self) -> int:
        return len(self.pixels)

    def __getitem__(self, index: int) -> tuple[Scene, np.ndarray, int]:
        return self.scene, self.label_map, self.pixels[index]


@DATASETS.register_module()
class MultimodalSceneDataset(_ScenePixels):
    """Rasters of one place on one grid, and sparse labels in which 0 means unlabelled.

    Args:
        data_root: The folder that file names are relative to.
        modalities: Each modality's file, or the arguments of
            :func:`mmseg_istd.io.rasters.read_raster`.
        classes: The class names.
        labels: The label map, given like a modality.
        test_labels: A second map that is the test set.
        label_values: Each class's value in the maps, by default 1, 2, 3 and so on.
        subset: ``'train'``, ``'val'``, both as ``'trainval'``, or ``'test'``.
        split: Arguments of :func:`split_labels` that part the test set from all the labels. By
            default it is ``test_labels``, or else a quarter of the scene's blocks.
        validation: The same, to part ``'val'`` from ``'trainval'``.
    """

    def __init__(
        self,
        data_root: PathLike,
        modalities: Mapping[str, Source],
        classes: Sequence[str],
        labels: Source,
        test_labels: Source | None = None,
        label_values: Sequence[int] | None = None,
        **subset_options: Any,
    ) -> None:
        values = list(label_values or range(1, len(classes) + 1))
        if len(classes) < 2 or not len(classes) == len(values) == len(set(values) - {0}):
            raise InputError(
                "give two or more classes, each with its own non-zero value in label_values; "
                f"got {list(classes)} and {values}"
            )
        scene = open_scene(data_root, modalities)
        folder = resolve_data_path(data_root)
        label_map, test_map = _read_labels(labels, folder, scene, values), None
        if test_labels is not None:
            test_map = _read_labels(test_labels, folder, scene, values)
            if shared := np.count_nonzero((label_map >= 0) & (test_map >= 0)):
                raise InputError(
                    f"training and test labels overlap: {shared} pixels are labelled in both "
                    f"{labels} and {test_labels}"
                )
        super().__init__(folder.name, scene, classes, label_map, test_map, **subset_options)


@DATASETS.register_module()
class SyntheticSceneDataset(_ScenePixels):
    """A scene from :func:`generate_land_cover`, which needs no download."""

    def __init__(
        self,
        modalities: Mapping[str, int],
        classes: Sequence[str],
        shape: tuple[int, int] = (96, 128),
        seed: int = 0,
        **subset_options: Any,
    ) -> None:
        scene, label_map = generate_land_cover(shape, modalities, len(classes), seed=seed)
        super().__init__("synthetic", scene, classes, label_map, None, **subset_options)


@FUNCTIONS.register_module()
def collate_pixels(items: Sequence[tuple[Scene, np.ndarray, int]]) -> dict[str, Any]:
    """Batch the pixels, and pass the scene on by reference."""
    if get_worker_info() is not None:
        raise InputError("set num_workers=0: a worker would copy the whole scene for every batch")
    scenes, label_maps, pixels = zip(*items, strict=True)
    return {
        "scene": scenes[0],
        "label_map": label_maps[0],
        "pixels": torch.tensor(np.array(pixels)),
    }


def open_scene(data_root: PathLike, modalities: Mapping[str, Source]) -> Scene:
    """Read a scene, unless the same files are in memory already."""
    folder = resolve_data_path(data_root)
    paths = [path for source in modalities.values() for path in source_paths(source, folder)]
    if missing := [str(path) for path in paths if not path.is_file()]:
        raise MissingInputError(
            f"the scene lacks {', '.join(missing)}; put it there, or set data_root or "
            "$MMSEG_ISTD_DATA (configs/jdqn/README.md says where each scene is published)"
        )
    key = repr((modalities, [(path, path.stat().st_mtime_ns) for path in paths]))
    if (scene := _open_scenes.get(key)) is None:
        rasters = {name: read_source(source, folder) for name, source in modalities.items()}
        scene = _open_scenes[key] = Scene(rasters)
    return scene


def _read_labels(source: Source, folder: Path, scene: Scene, values: list[int]) -> np.ndarray:
    """Read a label map as class indices."""
    raster = read_source(source, folder)
    if raster.values.shape != (*scene.shape, 1):
        raise InputError(
            f"the labels {source} have shape {raster.values.shape}, but must be one band of the "
            f"scene's size {scene.shape}"
        )
    scene.check_place(str(source), raster)
    found = np.nan_to_num(raster.values[..., 0])
    if len(unknown := np.setdiff1d(found, [0, *values])):
        raise InputError(
            f"{source} has the label {unknown[0]:g}, outside the class list {values}; add its "
            "class, or set it to 0 for unlabelled"
        )
    label_map = np.full(scene.shape, UNLABELLED, np.int32)
    for index, value in enumerate(values):
        label_map[found == value] = index
    return label_map
