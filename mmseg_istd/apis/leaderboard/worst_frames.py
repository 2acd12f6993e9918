"""Pictures of the frames on which a method does worst."""

import math
from pathlib import Path

import cv2
import numpy as np

from mmseg_istd.apis.leaderboard.entry import Entry
from mmseg_istd.apis.scoring import read_frames
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.evaluation.counting import count_frame
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.folders import NamedFiles
from mmseg_istd.io.images import read_image
from mmseg_istd.io.splits import find_folders
from mmseg_istd.visualization.overlay import draw_overlay

_SHOWN = 4


def draw_worst_frames(entry: Entry, predictions: PathLike, data: PathLike) -> dict[str, bytes]:
    """Return JPEG files by their captions: most misses and false alarms first, then most pixels.

    Args:
        entry: The method.
        predictions: Its predictions are in the subfolder named as its record, if there is one.
        data: The folder that holds its data set.
    """
    folder, names = Path(predictions, entry.path.stem), entry.record.get("names")
    if not (folder.is_dir() and names):
        return {}
    # These are where test --out writes.
    folder = next((f for f in (folder / "probabilities", folder / "masks") if f.is_dir()), folder)
    columns, threshold = entry.columns, entry.record.get("threshold") or 0.5
    missed, alarms = columns["targets"] - columns["detected"], columns["false_alarms"]
    wrong = columns["false_positives"] + columns["false_negatives"]
    worst = [i for i in np.lexsort((-wrong, -missed - alarms))[:_SHOWN].tolist() if wrong[i]]

    pictures, start = {}, 0
    for part in entry.record["split"]:
        frames, truths = _data_set(resolve_data_path(data), part["dataset"])
        listed = names[start : start + int(part.get("samples") or len(names))]
        pixels = int(columns["pixels"][start])
        is_native = math.prod(read_image(*frames.find(listed[:1], "image")).shape[:2]) == pixels
        scored = read_frames(
            folder, truths, frames, listed, None if is_native else math.isqrt(pixels)
        )
        for index, (frame, probability, truth) in enumerate(scored, start):
            if index not in worst:
                continue
            counts = count_frame(probability, truth, threshold)
            if any(getattr(counts, name) != column[index] for name, column in columns.items()):
                raise InputError(
                    f"{folder} does not hold the predictions that {entry.path} scored: "
                    f"{names[index]} differs. Score them again, or remove the folder"
                )
            picture = draw_overlay(frame, probability > threshold, truth)
            pictures[index] = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        start += len(listed)
    caption = "{}: {} missed, {} false, {} wrong pixels".format
    return {caption(names[i], missed[i], alarms[i], wrong[i]): pictures[i].tobytes() for i in worst}


def _data_set(data: Path, name: str) -> tuple[NamedFiles, NamedFiles]:
    root = data / Path(name).name
    if not root.is_dir():
        raise MissingInputError(f"the worst frames need {root}; give the folder above it as --data")
    images, masks = find_folders(root)
    return NamedFiles(images), NamedFiles(masks)
