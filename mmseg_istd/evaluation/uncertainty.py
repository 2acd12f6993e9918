"""How much of a score is the luck of which frames were in the list."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.evaluation.scores import Columns, frame_terms

RESAMPLES = 2000
_BATCH = 250


@dataclass(frozen=True)
class Difference:
    """One method's figure less another's, its 95% interval, and the two-sided p-value."""

    value: float
    interval: tuple[float, float]
    p: float


def bootstrap_intervals(columns: Columns) -> dict[str, tuple[float, float]]:
    """Return each figure's 95% percentile interval, from drawing frames with replacement."""
    names, terms = _stack(columns)
    terms = _in_fixed_order(terms)
    drawn = np.concatenate([_figures(np.tensordot(w, terms, 1)) for w in _draws(len(terms))])
    return {name: _central_95(values) for name, values in zip(names, drawn.T, strict=True)}


def paired_differences(first: Columns, second: Columns) -> dict[str, Difference]:
    """Compare two methods whose columns hold the same frames in the same order.

    The interval draws the same frames for both. The p-value is a permutation test's: if the
    methods were alike, swapping their results on any frames would make no difference.
    """
    (names, ours), (_, theirs) = _stack(first), _stack(second)
    terms = _in_fixed_order(np.stack([ours, theirs], axis=1))
    sums, swap = terms.sum(axis=0), terms[:, ::-1] - terms

    def gap(totals: NDArray) -> NDArray:
        return _figures(totals[..., 0, :, :]) - _figures(totals[..., 1, :, :])

    observed = gap(sums)
    drawn = np.concatenate([gap(np.tensordot(w, terms, 1)) for w in _draws(len(terms))])
    random = np.random.default_rng(0)
    coins = (random.integers(2, size=(_BATCH, len(terms))) for _ in range(RESAMPLES // _BATCH))
    swapped = np.concatenate([gap(sums + np.tensordot(coin, swap, 1)) for coin in coins])
    # Rounding must not break a tie, and an undefined outcome is no evidence.
    as_extreme = np.count_nonzero(~(abs(swapped) < abs(observed) - 1e-9), axis=0)
    p_values = (as_extreme + 1) / (RESAMPLES + 1)
    return {
        name: Difference(float(value), _central_95(values), float(p))
        for name, value, values, p in zip(names, observed, drawn.T, p_values, strict=True)
    }


def _stack(columns: Columns) -> tuple[list[str], NDArray[np.float64]]:
    """Return the figures' names, and their terms as ``(frames, figures, 2)``."""
    terms = frame_terms(columns)
    parts = [(scale * part, whole) for scale, part, whole in terms.values()]
    return list(terms), np.array(parts, np.float64).transpose(2, 0, 1)


def _in_fixed_order(terms: NDArray) -> NDArray:
    """Sort the frames, so that the order of a list does not change the seeded draws."""
    return terms[np.lexsort(terms.reshape(len(terms), -1).T)]


def _draws(frames: int) -> Iterator[NDArray]:
    """Yield batches of resamples, each as how often it holds each frame."""
    random = np.random.default_rng(0)
    for _ in range(RESAMPLES // _BATCH):
        yield random.multinomial(frames, np.full(frames, 1 / frames), _BATCH)


def _figures(totals: NDArray) -> NDArray:
    return totals[..., 0] / np.where(totals[..., 1] > 0, totals[..., 1], np.nan)


def _central_95(values: NDArray) -> tuple[float, float]:
    defined = values[~np.isnan(values)]
    low, high = np.percentile(defined, (2.5, 97.5)) if defined.size else (np.nan, np.nan)
    return float(low), float(high)
