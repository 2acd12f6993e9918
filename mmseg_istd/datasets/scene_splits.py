"""Ways to part a map of class indices, negative where unlabelled, into training and held-out."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import ndimage
from sklearn.model_selection import StratifiedGroupKFold

from mmseg_istd.errors import InputError

UNLABELLED = -1
DEFAULT_FOLDS = 4
OPTIMISTIC_METHODS = ("random", "kfold")
OPTIMISM_NOTE = "This split holds out neighbours of training pixels, so its scores are optimistic."


def split_labels(
    label_map: np.ndarray, method: str = "blocks", **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return the training map and the held-out map.

    Args:
        method: ``'blocks'``, ``'regions'``, ``'random'`` or ``'kfold'``.
        **options: Those of the function below that has the method's name.
    """
    if method not in _METHODS:
        raise InputError(f"a split's method is one of {list(_METHODS)}, not {method!r}")
    training, held_out = _METHODS[method](label_map, **options)
    return np.where(training, label_map, UNLABELLED), np.where(held_out, label_map, UNLABELLED)


def each_fold(options: Mapping[str, Any] | None) -> list[dict[str, Any]]:
    """The arguments of :func:`split_labels` for every fold of a split."""
    options = options or {}
    return [{**options, "fold": fold} for fold in range(options.get("folds", DEFAULT_FOLDS))]


def _blocks(
    label_map: np.ndarray, *, block_size: int = 32, gap: int = 7, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out whole squares, more than ``gap`` pixels from any training pixel."""
    if block_size < 1:
        raise InputError(f"block_size must be positive, not {block_size}")
    rows, columns = np.indices(label_map.shape) // block_size
    return _hold_out_groups(label_map, rows * label_map.shape[1] + columns, gap, **options)


def _regions(
    label_map: np.ndarray, *, gap: int = 0, **options: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out whole connected regions of labelled pixels."""
    regions, _ = ndimage.label(label_map >= 0, np.ones((3, 3)))
    return _hold_out_groups(label_map, regions, gap, **options)


def _random(
    label_map: np.ndarray, *, fraction: float = 0.9, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Train on a random ``fraction`` of each class."""
    if not 0 < fraction < 1:
        raise InputError(f"fraction must lie strictly between 0 and 1, not {fraction}")
    ranks, sizes = _shuffled_ranks(label_map, seed)
    training = ranks < np.maximum(np.floor(fraction * sizes + 1e-9), 1)
    return training, ~training


def _kfold(
    label_map: np.ndarray, *, folds: int = 9, fold: int = 0, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """Hold out one of ``folds`` random parts of each class."""
    _check_fold(folds, fold)
    held_out = _shuffled_ranks(label_map, seed)[0] % folds == fold
    return ~held_out, held_out


def _hold_out_groups(
    label_map: np.ndarray,
    groups: np.ndarray,
    gap: int,
    folds: int = DEFAULT_FOLDS,
    fold: int = 0,
    seed: int = 0,
    gap_from: str = "held_out",
) -> tuple[np.ndarray, np.ndarray]:
    """``gap_from`` names the side that gives up the gap's pixels."""
    _check_fold(folds, fold)
    if gap < 0:
        raise InputError(f"gap must not be negative, got {gap}")
    if gap_from not in ("held_out", "training"):
        raise InputError(f"gap_from is 'held_out' or 'training', not {gap_from!r}")
    labelled = label_map >= 0
    labels, groups = label_map[labelled], groups[labelled]
    if len(np.unique(groups)) < folds or np.bincount(labels).max() < folds:
        raise InputError(
            f"the labels lie in too few blocks or regions for {folds} folds. Use smaller blocks"
        )
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    chosen = np.zeros(len(labels), bool)
    chosen[list(splitter.split(labels, labels, groups))[fold][1]] = True
    held_out = np.zeros_like(labelled)
    held_out[labelled] = chosen
    training = labelled & ~held_out
    if gap_from == "training":
        training &= ~ndimage.maximum_filter(held_out, 2 * gap + 1)
    # A class that would have no pixel left stays to train.
    training |= labelled & ~np.isin(label_map, label_map[training])
    return training, held_out & ~ndimage.maximum_filter(training, 2 * gap + 1)


def _shuffled_ranks(label_map: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's place in a shuffle of its class, and the size of that class."""
    generator = np.random.default_rng(seed)
    ranks, sizes = np.zeros((2, *label_map.shape), int)
    for label in np.unique(label_map[label_map >= 0]):
        members = label_map == label
        ranks[members], sizes[members] = generator.permutation(members.sum()), members.sum()
    return ranks, sizes


def _check_fold(folds: int, fold: int) -> None:
    if folds < 2 or not 0 <= fold < folds:
        raise InputError(f"there is no fold {fold} of {folds}: use two or more, counted from 0")


_METHODS: dict[str, Any] = {
    "blocks": _blocks,
    "regions": _regions,
    "random": _random,
    "kfold": _kfold,
}
