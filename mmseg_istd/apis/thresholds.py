"""Choosing the threshold that meets a false-alarm budget on labelled frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.apis.detector import Detector, cut
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.counting import ROC_LEVELS, count_frame
from mmseg_istd.evaluation.scores import compute_scores
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.folders import NamedFiles
from mmseg_istd.io.images import fingerprint, read_image, read_mask
from mmseg_istd.io.splits import find_folders, given_splits

# A mask has no ROC, and its counts for one would be most of the memory.
_NO_LEVELS = np.zeros((2, ROC_LEVELS), np.int32)
_BELOW_HALF = (0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
THRESHOLDS = (*_BELOW_HALF, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.998, 0.999)


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, and the figures of ``ISTDMetric`` that it gave on so many frames."""

    threshold: float
    scores: dict[str, float]
    frames: int


def pick_threshold(
    detector: Detector, frames: Iterable[tuple[NDArray, NDArray[np.bool_]]], max_fa: float
) -> OperatingPoint:
    """Return the one of ``THRESHOLDS`` with the best Pd at an Fa of at most ``max_fa``.

    Among equals it is the one nearest 0.5, where outlines are best.

    Args:
        detector: Its ``min_area`` applies, and its own threshold does not.
        frames: Pairs of a frame and its mask, none of which the model was trained on.
        max_fa: The budget, in false pixels a million.
    """
    counts: dict[float, list] = {threshold: [] for threshold in THRESHOLDS}
    for frame, truth in frames:
        probability = detector.detect(frame).probability
        for threshold, so_far in counts.items():
            mask = cut(probability, threshold, detector.min_area)
            counted = count_frame(mask.astype(np.float32), truth)
            so_far.append(replace(counted, levels=_NO_LEVELS))
    points = [
        OperatingPoint(key, compute_scores(value), len(value)) for key, value in counts.items()
    ]
    if not points[0].frames:
        raise InputError(
            "there are no frames to choose on that are new to the model and in no test list"
        )
    affordable = [point for point in points if point.scores["Fa"] <= max_fa]
    if not affordable:
        least = min(point.scores["Fa"] for point in points)
        raise InputError(f"no threshold keeps Fa within {max_fa:g}; the lowest Fa is {least:.2f}")
    return max(affordable, key=lambda p: (np.nan_to_num(p.scores["Pd"]), -abs(p.threshold - 0.5)))


def validation_frames(
    root: PathLike, detector: Detector
) -> Iterator[tuple[NDArray, NDArray[np.bool_]]]:
    """Yield a data set's validation split, or without one its frames outside the test split.

    Frames that the detector was trained on are left out.
    """
    root = resolve_data_path(root)
    images, masks = map(NamedFiles, find_folders(root))
    splits = given_splits(root, images)
    tested = set(splits["test"].names if "test" in splits else ())
    names = splits["val"].names if "val" in splits else [n for n in images.names if n not in tested]
    for image, mask in zip(images.find(names, "image"), masks.find(names, "mask"), strict=True):
        frame = read_image(image)
        if fingerprint(frame) not in detector.runtime.trained_on:
            yield frame, read_mask(mask, frame.shape)
