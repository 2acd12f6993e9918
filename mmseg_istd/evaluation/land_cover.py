"""Scores of a land-cover classification."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from mmengine.logging import print_log
from mmseg.registry import METRICS

from mmseg_istd.errors import InputError

LAND_COVER_UNITS = dict.fromkeys(("OA", "AA", "Kappa", "Precision"), "%")


@dataclass(frozen=True)
class LandCoverCounts:
    """All that the scores need. The counts of separate sets of pixels add up.

    Attributes:
        confusion: A row for each true class and a column for each predicted one.
        squared_error: The sum over pixels and classes, between probabilities and one-hot labels.
    """

    confusion: np.ndarray
    squared_error: float

    def __add__(self, other: "LandCoverCounts") -> "LandCoverCounts":
        return LandCoverCounts(
            self.confusion + other.confusion, self.squared_error + other.squared_error
        )

    @property
    def class_accuracy(self) -> np.ndarray:
        """Each class's recall in percent; NaN for a class without labels."""
        with np.errstate(invalid="ignore"):
            return 100 * self.confusion.diagonal() / self.confusion.sum(1)

    def scores(self) -> dict[str, float]:
        """``OA``, ``AA``, ``Kappa`` and ``Precision`` in percent, ``MSE`` and ``RMSE``.

        ``AA`` and ``Precision`` average over the classes that have labels.
        """
        right, count = self.confusion.diagonal(), self.confusion.sum()
        actual, predicted = self.confusion.sum(1), self.confusion.sum(0)
        overall, chance = right.sum() / count, (actual / count) @ (predicted / count)
        mse = float(self.squared_error / (count * len(right)))
        return {
            "OA": float(100 * overall),
            "AA": float(np.nanmean(self.class_accuracy)),
            "Kappa": float(100 * (overall - chance) / (1 - chance)) if chance < 1 else np.nan,
            "Precision": float(100 * (right / np.maximum(predicted, 1))[actual > 0].mean()),
            "MSE": mse,
            "RMSE": mse**0.5,
        }


def count_land_cover(probabilities: np.ndarray, labels: np.ndarray) -> LandCoverCounts:
    """Compare ``(N, classes)`` probabilities with ``(N,)`` class indices."""
    count, classes = probabilities.shape
    if not count or labels.min() < 0 or labels.max() >= classes:
        raise InputError(f"scoring needs at least one label, and all from 0 to {classes - 1}")
    confusion = np.zeros((classes, classes), int)
    np.add.at(confusion, (labels, probabilities.argmax(1)), 1)
    return LandCoverCounts(confusion, float(((probabilities - np.eye(classes)[labels]) ** 2).sum()))


@METRICS.register_module()
class LandCoverMetric(BaseMetric):
    """The scores of :class:`LandCoverCounts` over the pixels of a ``MultimodalClassifier``.

    Attributes:
        counts: Those of the last evaluation.
        details: Its per-class accuracy and confusion matrix, for the result record.
    """

    default_prefix = ""
    counts: LandCoverCounts

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.details: dict[str, Any] = {}

    def process(self, data_batch: Any, data_samples: Sequence[dict]) -> None:
        self.results += [(sample["probabilities"], sample["label"]) for sample in data_samples]

    def compute_metrics(self, results: list) -> dict[str, float]:
        probabilities, labels = zip(*results, strict=True)
        self.counts = count_land_cover(np.stack(probabilities), np.array(labels))
        accuracy = self.counts.class_accuracy
        classes = list((self.dataset_meta or {}).get("classes", range(len(accuracy))))
        self.details = {
            "classes": classes,
            "class_accuracy": accuracy.tolist(),
            "confusion": self.counts.confusion.tolist(),
        }
        listed = (f"{name} {value:.1f}" for name, value in zip(classes, accuracy, strict=False))
        print_log(f"Accuracy by class: {', '.join(listed)}", "current")
        return self.counts.scores()
