"""Scoring a checkpoint, with a record of the protocol."""

import copy
import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dist import is_main_process
from mmengine.model import BaseTTAModel

from mmseg_istd.apis.config import build_runner
from mmseg_istd.engine.checkpoints import (
    load_weights,
    own_meta,
    read_checkpoint,
    resolve_checkpoint,
    weights_only_loading,
)
from mmseg_istd.engine.provenance import describe_code, describe_data, describe_hardware
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import summarize
from mmseg_istd.io.records import write_record


@dataclass(frozen=True)
class Evaluation:
    scores: dict[str, float]
    record_path: Path


def evaluate(
    config: Config,
    checkpoint: PathLike,
    *,
    split: str = "test",
    tta: bool = False,
    out_dir: PathLike | None = None,
    show_dir: PathLike | None = None,
    record_path: PathLike | None = None,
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
    """
    checkpoint = resolve_checkpoint(checkpoint)
    stored = read_checkpoint(checkpoint)
    trained = own_meta(stored)
    config = _test_config(config, split, tta, out_dir, show_dir)
    config.load_from, config.resume = str(checkpoint), False
    with weights_only_loading():
        runner = build_runner(config)
        scored = describe_data(runner.test_dataloader.dataset, split)
        _refuse_overlap(scored, trained.get("data", []), split)
        # The runner would only log a mismatch, and then score the weights that it drew at random.
        load_weights(runner.model, stored, checkpoint)
        scores = runner.test()

    record_path = Path(record_path or Path(runner.log_dir, "result.json"))
    if is_main_process():
        fields = {
            "name": Path(config.filename or "config").stem,
            "scores": scores,
            "tta": any(isinstance(module, BaseTTAModel) for module in runner.model.modules()),
            "split": [_count_samples(part) for part in scored],
            "training": {
                "data": [_count_samples(part) for part in trained.get("data", [])] or None,
                "seed": stored.get("meta", {}).get("seed"),
                **{key: trained.get(key) for key in ("selection", "seconds", "code", "hardware")},
            },
            "checkpoint": {"file": checkpoint.name, "sha256": _sha256(checkpoint.read_bytes())},
            "code": describe_code(),
            "hardware": describe_hardware(),
            "config": _without_paths(config),
            "names": [name for part in scored for name in part.get("samples", ())],
        }
        for metric in runner.test_evaluator.metrics:
            fields |= getattr(metric, "details", {})
        write_record(record_path, fields)
    return Evaluation(scores, record_path)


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


def _refuse_overlap(scored: list[dict], seen: list[dict], split: str) -> None:
    origins = {
        fingerprint: f"{part['role']} data ({part['dataset']}, {part['source']})"
        for part in seen
        if (split, part["role"]) != ("val", "validation")
        for fingerprint in part.get("samples", {}).values()
    }
    samples = [sample for part in scored for sample in part.get("samples", {}).items()]
    if shared := [(name, origins[mark]) for name, mark in samples if mark in origins]:
        sources = " or ".join(sorted({origin for _, origin in shared}))
        raise InputError(
            f"{len(shared)} of the {len(samples)} {split} frames were in this checkpoint's "
            f"{sources}, so its scores on them would be inflated: "
            f"{summarize([name for name, _ in shared])}"
        )


def _count_samples(part: dict[str, Any]) -> dict[str, Any]:
    """Replace a description's samples with their number and one hash of them all."""
    if "samples" not in part:
        return part
    fingerprints = sorted(part["samples"].values())
    return {**part, "samples": len(fingerprints), "sha256": _sha256("".join(fingerprints).encode())}


def _without_paths(config: Config) -> dict[str, Any]:
    """Return the config less the folders of this run, since records get published."""
    settings = copy.deepcopy(config.to_dict())
    settings.get("default_hooks", {}).pop("output", None)
    return {key: value for key, value in settings.items() if key not in ("work_dir", "load_from")}


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
