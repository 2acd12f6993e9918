"""The JDQN paper's studies: variants of one config, each trained with several seeds."""

import copy
import functools
import hashlib
import math
import operator
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmseg.registry import DATASETS, MODELS

from mmseg_istd.apis.config import build_runner
from mmseg_istd.datasets.scene_splits import OPTIMISTIC_METHODS, each_fold
from mmseg_istd.engine.checkpoints import weights_only_loading
from mmseg_istd.engine.provenance import describe_code, describe_hardware
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.comparison import compare_variants
from mmseg_istd.evaluation.land_cover import LandCoverCounts
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.records import read_record, to_json, write_record

_LOADERS = ("train_dataloader", "test_dataloader")
_DEFAULT_VALUES: dict[str, Sequence[float]] = {
    "epochs": (20, 40, 60, 80, 100),
    "fraction": (0.6, 0.7, 0.8, 0.9),
    "kfold": (6, 7, 8, 9),
}


@dataclass(frozen=True)
class _Variant:
    """A row of a study.

    Attributes:
        options: Its changes to the config.
        splits: Its splits, whose held-out pixels are scored together. ``None`` is the config's.
        fusions: Further rows, which score the same branches with a fusion that needs no training.
    """

    name: str
    options: Mapping[str, Any] = field(default_factory=dict)
    splits: Sequence[dict | None] = (None,)
    fusions: Mapping[str, str] = field(default_factory=dict)


def run_study(
    config: Config,
    study: str,
    record_path: PathLike,
    *,
    seeds: int = 3,
    split: str = "test",
    values: Sequence[float] = (),
    report: Callable[[str], object] = print,
) -> dict[str, Any]:
    """Run what the record still lacks, saving it after each run, and return the record.

    Args:
        config: A config of a ``MultimodalClassifier``; it is left unchanged.
        study: ``'seeds'``, ``'epochs'``, ``'fraction'``, ``'kfold'``, ``'ablation'`` or
            ``'fusion'``.
        seeds: Runs of each variant.
        split: ``'test'``, or ``'val'`` to cross-validate over the folds of the data set's
            ``validation``, which scores no test label.
        values: The epochs, fractions or fold counts, if not the paper's.
        report: Takes a line for each finished run.
    """
    if config.get("model", {}).get("type") != "MultimodalClassifier":
        raise InputError("studies need the config of a MultimodalClassifier; see configs/jdqn")
    if seeds < 1 or split not in ("test", "val"):
        raise InputError(f"a study needs a seed or more, and test or val; got {seeds}, {split!r}")
    if split == "val" and study in ("fraction", "kfold"):
        raise InputError(f"the {study} study draws its own splits from all labels; drop --split")
    variants = _variants(config, study, values)
    header: dict[str, Any] = {
        "name": Path(config.filename or "config").stem,
        "study": study,
        "scored": split,
        "settings": _digest(config),
    }
    record = read_record(record_path) if Path(record_path).exists() else {**header, "runs": []}
    if differing := [key for key in header if record.get(key) != header[key]]:
        raise InputError(f"{record_path} is of a study with other {differing}; choose another file")

    for seed in range(seeds):
        for variant in variants:
            if any((run["variant"], run["seed"]) == (variant.name, seed) for run in record["runs"]):
                continue
            runs, record["optimistic"] = _run_variant(config, variant, seed, split)
            record["runs"] += runs
            by_variant: dict[str, list] = {}
            for run in record["runs"]:
                by_variant.setdefault(run["variant"], []).append(run["scores"])
            record |= compare_variants(by_variant)
            write_record(
                record_path, record | {"code": describe_code(), "hardware": describe_hardware()}
            )
            report(f"{variant.name}, seed {seed}: OA {runs[0]['scores']['OA']:.2f}")
    return read_record(record_path)


def _variants(config: Config, study: str, values: Sequence[float]) -> list[_Variant]:
    if values and study not in _DEFAULT_VALUES:
        raise InputError(f"the {study} study takes no values")
    values = values or _DEFAULT_VALUES.get(study, ())
    if not all(0 < value < math.inf for value in values):
        raise InputError(f"a study's values must be positive, got {list(values)}")
    match study:
        case "seeds":
            return [_Variant("as configured")]
        case "epochs":
            loader = config.train_dataloader
            steps = len(DATASETS.build(loader.dataset)) / loader.batch_size
            return [
                _Variant(f"{n:g} epochs", {"train_cfg.max_iters": math.ceil(n * steps)})
                for n in values
            ]
        case "fraction":
            return [
                _Variant(f"{100 * share:g}%", splits=[{"method": "random", "fraction": share}])
                for share in values
            ]
        case "kfold":
            if not all(k >= 2 and k == int(k) for k in values):
                raise InputError(f"fold counts are whole numbers from 2, got {list(values)}")
            return [
                _Variant(
                    f"{k} folds",
                    splits=[{"method": "kfold", "folds": k, "fold": fold} for fold in range(k)],
                )
                for k in map(int, values)
            ]
        case "ablation":
            return _ablations(config)
        case "fusion":
            others = {"averaging": "AverageFusion", "majority voting": "MajorityVoteFusion"}
            return [_Variant("DMN", {"model.fusion.type": "DeepMaxoutNetwork"}, fusions=others)]
    raise InputError(f"there is no study {study!r}")


def _ablations(config: Config) -> list[_Variant]:
    # Patch statistics are how the DQN sees its patch, so even the plain one keeps them.
    without = {
        name: {f"model.scene_pipeline.{name}": None}
        for name, stage in (config.model.get("scene_pipeline") or {}).items()
        if stage and stage["type"] != "PatchStatistics"
    }
    plain = functools.reduce(operator.or_, without.values(), {"model.branch.order": None})
    return [
        _Variant("as configured"),
        *(_Variant(f"without {name}", options) for name, options in without.items()),
        _Variant("plain DQN", plain),
        _Variant("cross-entropy", {"model.branch.objective": "cross_entropy"}),
    ]


def _run_variant(
    config: Config, variant: _Variant, seed: int, split: str
) -> tuple[list[dict[str, Any]], bool]:
    """Return a run for each of the variant's rows, and whether their split is optimistic."""
    start = time.perf_counter()
    counts: dict[str, LandCoverCounts] = {}
    configs = _run_configs(config, variant, seed, split)
    for run_config in configs:
        with tempfile.TemporaryDirectory() as work_dir, weights_only_loading():
            # MMEngine reuses the logger of a run with the same name and starting second.
            run_config.update(work_dir=work_dir, experiment_name=Path(work_dir).name)
            runner = build_runner(run_config)
            model = runner.train()
            sizes = {key: getattr(model.fusion, key) for key in ("num_modalities", "num_classes")}
            for name, fusion in {variant.name: None, **variant.fusions}.items():
                if fusion:
                    model.fusion = MODELS.build({"type": fusion, **sizes})
                runner.test()
                found = runner.test_evaluator.metrics[0].counts
                counts[name] = counts[name] + found if name in counts else found
            for handler in runner.logger.handlers:
                handler.close()
    seconds = round((time.perf_counter() - start) / len(configs), 1)
    runs = [
        {
            "variant": name,
            "seed": seed,
            "scores": {key: round(value, 5) for key, value in total.scores().items()},
            "class_accuracy": total.class_accuracy.round(1).tolist(),
            "seconds": seconds,
        }
        for name, total in counts.items()
    ]
    return runs, runner.test_dataloader.dataset.optimistic


def _run_configs(config: Config, variant: _Variant, seed: int, split: str) -> list[Config]:
    """The config of each training that a variant needs for one seed."""
    config = copy.deepcopy(config)
    config.merge_from_dict({**variant.options, "randomness.seed": seed})
    config.update(val_cfg=None, val_dataloader=None, val_evaluator=None, log_level="ERROR")
    config.default_hooks.update(checkpoint=None, logger=None)
    dataset = config.train_dataloader.dataset
    if split == "val":
        subsets = "train", "val"
        changes = [{"validation": fold} for fold in each_fold(dataset.get("validation"))]
    else:
        subsets = "trainval" if any(variant.splits) else dataset.get("subset", "trainval"), "test"
        chosen = [options or dataset.get("split") for options in variant.splits]
        # Random splits are drawn again for each seed; spatial ones stay as configured.
        changes = [
            {"split": {**options, "seed": seed}}
            if options and options.get("method") in OPTIMISTIC_METHODS
            else {}
            for options in chosen
        ]
    configs = [copy.deepcopy(config) for _ in changes]
    for run_config, change in zip(configs, changes, strict=True):
        for loader, subset in zip(_LOADERS, subsets, strict=True):
            run_config[loader].dataset = {**config[loader].dataset, **change, "subset": subset}
    return configs


def _digest(config: Config) -> str:
    """A fingerprint of the settings that decide a run's outcome."""
    keys = ("model", "optim_wrapper", "param_scheduler", "train_cfg", "load_from", *_LOADERS)
    return hashlib.sha256(to_json([config.get(key) for key in keys]).encode()).hexdigest()[:16]
