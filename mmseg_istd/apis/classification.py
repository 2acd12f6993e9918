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
from mmseg_istd.io.files import PathLike, atomic_path, resolve_data_path
from mmseg_istd.io.rasters import Scene, Source, source_paths, write_geotiff
from mmseg_istd.io.records import to_json
from mmseg_istd.models import MultimodalClassifier
from mmseg_istd.visualization import land_cover as pictures

MAP_VERSION = 1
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
    """Write a scene's class and confidence maps as pictures and as rasters, and list the files.

    The rasters are GeoTIFFs if the scene has a georeference, and NPY files if it has none.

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
    scene = open_scene(Path.cwd(), sources) if sources else DATASETS.build(dataset).scene
    suffix = ".tif" if scene.georeference else ".npy"
    class_path, confidence_path = (
        Path(out_dir, name + suffix) for name in ("classes", "confidence")
    )
    written = [class_path, confidence_path]
    written += [path.with_suffix(".png") for path in written] + [
        Path(out_dir, "stages.png")
    ] * stages
    if clash := _input_paths(dataset, sources) & {path.resolve() for path in written}:
        raise InputError(f"{clash.pop()} is an input; choose another folder for the maps")

    probabilities = model.classify(scene)
    confidence = probabilities.max(-1)
    classes = np.where(np.isnan(confidence), -1, probabilities.argmax(-1))
    class_values = np.array([*values, 0], np.min_scalar_type(max(values)))[classes]

    _save_raster(class_path, class_values, scene, dict(zip(values, names, strict=True)))
    _save_raster(confidence_path, confidence, scene)
    pictures.save_class_map(class_path.with_suffix(".png"), classes, names)
    pictures.save_confidence_map(confidence_path.with_suffix(".png"), confidence)
    if stages:
        pictures.save_stage_panel(written[-1], model.trace(scene), classes, names)
    return written


def _input_paths(dataset: Mapping[str, Any], sources: Mapping[str, Source] | None) -> set[Path]:
    paths = [path for source in (sources or {}).values() for path in source_paths(source)]
    if "data_root" in dataset:
        folder = resolve_data_path(dataset["data_root"])
        own = [*dataset["modalities"].values(), dataset["labels"], dataset.get("test_labels")]
        paths += [path for source in own if source for path in source_paths(source, folder)]
    return {path.resolve() for path in paths}


def _save_raster(
    path: Path, band: np.ndarray, scene: Scene, legend: Mapping[int, str] | None = None
) -> None:
    """Save class values with their legend and 0 for no data, or else floats with NaN."""
    tags, colours, nodata = {"MMSEG_ISTD_MAP_VERSION": str(MAP_VERSION)}, None, np.nan
    if legend:
        tags["CLASSES"], nodata = to_json(legend), 0
        table = np.rint(255 * pictures.class_colours(len(legend))).astype(int).tolist()
        colours = dict(zip(legend, table, strict=True))
    with atomic_path(path) as partial:
        if scene.georeference:
            write_geotiff(
                partial, band, scene.georeference, nodata=nodata, tags=tags, colours=colours
            )
        else:
            np.save(partial, band)
