"""Class and confidence maps of a whole scene."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from mmseg.registry import DATASETS, MODELS

import mmseg_istd.plugin  # noqa: F401
from mmseg_istd.datasets.multimodal_scene import open_scene
from mmseg_istd.engine.checkpoints import load_weights, read_checkpoint, resolve_checkpoint
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.rasters import Scene, Source, source_paths, write_geotiff
from mmseg_istd.io.records import to_json
from mmseg_istd.models import MultimodalClassifier
from mmseg_istd.visualization import land_cover as pictures

MAP_VERSION = 1
_MAPS = ("classes.png", "confidence.png", "classes.tif", "confidence.tif")
_MAX_MAP_VALUE = 2**16 - 1


def load_classifier(
    config: Config, checkpoint: PathLike, device: str = "cpu"
) -> MultimodalClassifier:
    """Build the config's classifier with a checkpoint's weights, ready for ``classify``."""
    if config.get("model", {}).get("type") != "MultimodalClassifier":
        raise InputError("this needs the config of a MultimodalClassifier; see configs/jdqn")
    model = MODELS.build(config.model)
    checkpoint = resolve_checkpoint(checkpoint)
    load_weights(model, read_checkpoint(checkpoint), checkpoint)
    return model.to(device).eval()


def classify_scene(
    config: Config,
    checkpoint: PathLike,
    out_dir: PathLike,
    *,
    sources: Mapping[str, Source] | None = None,
    stages: bool = False,
    device: str = "cpu",
) -> list[Path]:
    """Write a scene's class and confidence maps as pictures and GeoTIFFs, and list the files.

    Args:
        config: The config that the checkpoint was trained with; it names the classes.
        checkpoint: A checkpoint, or a work directory to take the best one from.
        sources: Each modality's raster. By default the scene is that of the config's test set.
        stages: Also draw each modality after each stage of the pipeline.
    """
    model = load_classifier(config, checkpoint, device)
    dataset = config.test_dataloader.dataset
    names = list(dataset.classes)
    values = list(dataset.get("label_values") or range(1, len(names) + 1))
    if len(names) != model.num_classes or not 0 < min(values) <= max(values) <= _MAX_MAP_VALUE:
        raise InputError(
            f"the model needs {model.num_classes} classes with values from 1 to {_MAX_MAP_VALUE}, "
            f"but the config has {dict(zip(names, values, strict=False))}"
        )
    paths = {name: Path(out_dir, name) for name in (*_MAPS, *["stages.png"] * stages)}
    inputs = _input_paths(dataset, sources)
    for path in paths.values():
        if path.resolve() in inputs:
            raise InputError(f"{path} is an input; choose another folder for the maps")

    scene = open_scene(Path.cwd(), sources) if sources else DATASETS.build(dataset).scene
    probabilities = model.classify(scene)
    confidence = probabilities.max(-1)
    classes = np.where(np.isnan(confidence), -1, probabilities.argmax(-1))

    pictures.save_class_map(paths["classes.png"], classes, names)
    pictures.save_confidence_map(paths["confidence.png"], confidence)
    if stages:
        pictures.save_stage_panel(paths["stages.png"], model.trace(scene), classes, names)
    _write_geotiffs(paths, scene, classes, confidence, dict(zip(values, names, strict=True)))
    return list(paths.values())


def _input_paths(dataset: Mapping[str, Any], sources: Mapping[str, Source] | None) -> set[Path]:
    paths = [path for source in (sources or {}).values() for path in source_paths(source)]
    if "data_root" in dataset:
        folder = resolve_data_path(dataset["data_root"])
        own = [*dataset["modalities"].values(), dataset["labels"], dataset.get("test_labels")]
        paths += [path for source in own if source for path in source_paths(source, folder)]
    return {path.resolve() for path in paths}


def _write_geotiffs(
    paths: Mapping[str, Path],
    scene: Scene,
    classes: np.ndarray,
    confidence: np.ndarray,
    legend: Mapping[int, str],
) -> None:
    tags = {"MMSEG_ISTD_MAP_VERSION": str(MAP_VERSION)}
    lookup = np.array([*legend, 0], np.min_scalar_type(max(legend)))  # Index -1 is no data.
    colours = np.rint(255 * pictures.class_colours(len(legend))).astype(int).tolist()
    write_geotiff(
        paths["classes.tif"],
        lookup[classes],
        scene.georeference,
        nodata=0,
        tags=tags | {"CLASSES": to_json(legend)},
        colours=dict(zip(legend, colours, strict=True)),
    )
    write_geotiff(paths["confidence.tif"], confidence, scene.georeference, nodata=np.nan, tags=tags)
