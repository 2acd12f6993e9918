"""Scoring a checkpoint, with a record of the protocol."""

import copy
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.model import BaseTTAModel
from mmengine.runner import Runner
from mmseg.models import BaseSegmentor

from mmseg_istd.apis.config import build_runner
from mmseg_istd.apis.recording import assemble_record, refuse_overlap
from mmseg_istd.engine.checkpoints import (
    load_weights,
    own_meta,
    read_checkpoint,
    resolve_checkpoint,
    weights_only_loading,
)
from mmseg_istd.engine.provenance import describe_code, describe_data, describe_hardware
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.cost import describe_cost
from mmseg_istd.evaluation.istd_metric import ISTDMetric
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.records import write_record


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, float]
    record_path: Path
    intervals: dict[str, tuple[float, float]]


def evaluate(
    config: Config,
    checkpoint: PathLike,
    *,
    split: str = "test",
    tta: bool = False,
    out_dir: PathLike | None = None,
    show_dir: PathLike | None = None,
    record_path: PathLike | None = None,
    name: str | None = None,
) -> Evaluation:
    """Score a checkpoint and write a result record.

    Args:
        config: The config, as loaded by ``load_config``; it is left unchanged.
        checkpoint: A checkpoint, or a work directory to take the best one from.
        split: ``'test'`` or ``'val'``, the config's loader to use. Frames that the checkpoint was
            trained on are refused, and for ``'test'`` also those it was validated on.
        tta: Use the config's ``tta_model`` and ``tta_pipeline``.
        out_dir: Where to save masks and probability maps.
        show_dir: Where to save pictures.
        record_path: Where to write the record; by default beside this run's log.
        name: The method's name in the record; by default the config's.
    """
    checkpoint = resolve_checkpoint(checkpoint)
    stored = read_checkpoint(checkpoint)
    trained = own_meta(stored)
    config = _test_config(config, split, tta, out_dir, show_dir)
    config.load_from, config.resume = str(checkpoint), False
    with weights_only_loading():
        runner = build_runner(config)
        scored = describe_data(runner.test_dataloader.dataset, split)
        refuse_overlap(scored, trained.get("data", []), split)
        # The runner would only log a mismatch, and then score the weights that it drew at random.
        load_weights(runner.model, stored, checkpoint)
        infrared = [m for m in runner.test_evaluator.metrics if isinstance(m, ISTDMetric)]
        for metric in infrared:
            # Other data sets may hold files that our reader does not open.
            metric.with_targets = all("samples" in part for part in scored)
        scores = runner.test()

    record_path = Path(record_path or Path(runner.log_dir, "result.json"))
    if not is_main_process():
        return Evaluation(scores, record_path, {})
    training = {
        "data": trained.get("data") or None,
        "seed": stored.get("meta", {}).get("seed"),
        **{key: trained.get(key) for key in ("selection", "seconds", "code", "hardware")},
    }
    fields = {
        "tta": any(isinstance(module, BaseTTAModel) for module in runner.model.modules()),
        **({"cost": _cost(runner)} if infrared else {}),
        "checkpoint": {
            "file": checkpoint.name,
            "sha256": hashlib.sha256(checkpoint.read_bytes()).hexdigest(),
        },
        "code": describe_code(),
        "hardware": describe_hardware(),
        "config": _without_paths(config),
    }
    for metric in runner.test_evaluator.metrics:
        fields |= getattr(metric, "details", {})
    name = name or Path(config.filename or "config").stem
    record = assemble_record(name, scores, scored, training, fields)
    write_record(record_path, record)
    return Evaluation(scores, record_path, record.get("intervals", {}))


def _test_config(
    config: Config, split: str, tta: bool, out_dir: PathLike | None, show_dir: PathLike | None
) -> Config:
    config = copy.deepcopy(config)
    if split not in ("test", "val") or not config.get(f"{split}_dataloader"):
        raise InputError(f"the config has no {split}_dataloader")
    config.test_dataloader = config[f"{split}_dataloader"]
    config.test_evaluator = config[f"{split}_evaluator"]
    # A runner writes its config into its folder, which must not replace the training run's.
    config.work_dir = str(Path(config.work_dir, split))
    if tta:
        if "tta_model" not in config or "tta_pipeline" not in config:
            raise InputError("--tta needs tta_model and tta_pipeline in the config")
        config.test_dataloader.dataset.pipeline = config.tta_pipeline
        config.model = {**config.tta_model, "module": config.model}
    if out_dir or show_dir:
        if "output" not in config.get("default_hooks", {}):
            raise InputError("--out and --show-dir need default_hooks.output in the config")
        folders = dict(out_dir=out_dir and str(out_dir), show_dir=show_dir and str(show_dir))
        config.default_hooks.output.update(folders)
    return config


def _cost(runner: Runner) -> dict[str, Any]:
    model = next(part for part in runner.model.modules() if isinstance(part, BaseSegmentor))
    inputs = runner.test_dataloader.dataset[0]["inputs"]
    first_view = inputs[0] if isinstance(inputs, list) else inputs
    return describe_cost(model, channels=len(first_view))


def _without_paths(config: Config) -> dict[str, Any]:
    """Return the config less the folders of this run, since records get published."""
    settings = copy.deepcopy(config.to_dict())
    settings.get("default_hooks", {}).pop("output", None)
    return {key: value for key, value in settings.items() if key not in ("work_dir", "load_from")}
