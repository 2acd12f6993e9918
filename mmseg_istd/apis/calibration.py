"""Choosing a classical detector's threshold on validation frames."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import Config
from mmengine.dataset import pseudo_collate
from mmengine.registry import DefaultScope
from mmseg.registry import DATASETS, MODELS
from numpy.typing import NDArray

from mmseg_istd.engine.checkpoints import CHECKPOINT_VERSION, META_KEY
from mmseg_istd.engine.provenance import describe_code, describe_data
from mmseg_istd.engine.weights import WEIGHTS_SUFFIX, save_weights
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike
from mmseg_istd.models.classical.threshold_head import RULES


def calibrate(config: Config, path: PathLike) -> dict[str, Any]:
    """Save the rule and level with the best validation IoU as weights, and return that choice."""
    if config.get("model", {}).get("decode_head", {}).get("type") != "ThresholdHead":
        raise InputError("only a model with a ThresholdHead is calibrated; see configs/baselines")
    if not config.get("val_dataloader"):
        raise InputError("the config has no val_dataloader to choose a threshold on")
    if Path(path).suffix != WEIGHTS_SUFFIX:
        raise InputError(f"the name of {path} must end in {WEIGHTS_SUFFIX}")
    with DefaultScope.overwrite_default_scope("mmseg"):
        model, dataset = MODELS.build(config.model), DATASETS.build(config.val_dataloader.dataset)
    responses, masks = [], []
    for index in range(len(dataset)):
        batch = model.data_preprocessor(pseudo_collate([dataset[index]]))
        responses += model.extract_feat(batch["inputs"])
        masks.append(batch["data_samples"][0].gt_sem_seg.data.ravel() == 1)

    head, is_target, outcomes = model.decode_head, torch.cat(masks).numpy(), []
    for rule in range(len(RULES)):
        head.rule.fill_(rule)
        scores = torch.cat([head.score(response).ravel() for response in responses])
        outcomes.append((*best_level(scores.numpy(), is_target), rule))
    iou, level, rule = max(outcomes, key=lambda outcome: outcome[0])
    if not iou:
        raise InputError("the detector responds to no validation target, so no threshold is best")
    head.rule.fill_(rule)
    head.level.fill_(level)

    selection = {"by": "IoU", "score": iou, "rule": RULES[rule], "level": level}
    meta = {
        "version": CHECKPOINT_VERSION,
        "model": config.model,
        "test_pipeline": config.get("test_pipeline"),
        "data": describe_data(dataset, "validation"),
        "selection": selection,
        "code": describe_code(),
    }
    described = {META_KEY: meta, "dataset_meta": dataset.metainfo}
    save_weights({"state_dict": model.state_dict(), "meta": described}, path)
    return selection


def best_level(scores: NDArray[np.floating], is_target: NDArray[np.bool_]) -> tuple[float, float]:
    """Return the best IoU, in percent, of any positive cut of the scores, and that cut."""
    on_targets, everywhere = (np.sort(part[part > 0]) for part in (scores[is_target], scores))
    if not on_targets.size:
        return 0.0, 1.0
    # Only a cut just below a target pixel's score can be the best.
    hits = len(on_targets) - on_targets.searchsorted(on_targets)
    first_kept = everywhere.searchsorted(on_targets)
    ious = hits / (len(everywhere) - first_kept + np.count_nonzero(is_target) - hits)
    best = ious.argmax()
    below = everywhere[first_kept[best] - 1] if first_kept[best] else 0
    return 100 * float(ious[best]), (float(on_targets[best]) + float(below)) / 2
