"""Scoring a folder of any method's predictions."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.apis.recording import assemble_record, refuse_overlap
from mmseg_istd.datasets.transforms.resizing import resize_frame, resize_mask
from mmseg_istd.engine.provenance import describe_code
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.evaluation.breakdown import break_down, describe_targets
from mmseg_istd.evaluation.counting import FrameCounts, count_frame
from mmseg_istd.evaluation.scores import compute_details, compute_scores
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import NamedFiles
from mmseg_istd.io.images import (
    IMAGE_SUFFIXES,
    fingerprint,
    prediction_scale,
    read_image,
    read_mask,
    read_probability,
)
from mmseg_istd.io.splits import find_folders, read_split_list


@dataclass(frozen=True)
class Method:
    """What its author states about a method, which its predictions cannot show.

    Attributes:
        name: Its name in tables.
        trained_on: Split lists, or folders of frames. Empty if it learns nothing, and ``None`` if
            that is not known.
        validated_on: The same for the frames that chose its checkpoint or settings.
        selection: How its checkpoint was chosen, in words.
        parameters: Its number of weights.
        gflops: Twice its multiply-adds for a 512² frame, in billions.
    """

    name: str
    trained_on: Sequence[PathLike] | None = None
    validated_on: Sequence[PathLike] = ()
    selection: str | None = None
    parameters: int | None = None
    gflops: float | None = None


def count_folder(
    predictions: PathLike,
    masks: PathLike,
    *,
    split: PathLike | None = None,
    threshold: float = 0.5,
) -> list[FrameCounts]:
    """Count each frame, for ``compute_scores`` and ``compute_curves``.

    Args:
        predictions: Masks or probability maps, as images or ``.npy`` files named as the frames.
        masks: The ground truth.
        split: A list of the frames to score; by default every mask. A frame without a prediction
            is an error, because skipping it would flatter the method.
        threshold: A pixel is a target above this probability.
    """
    truths = NamedFiles(masks)
    names = _listed(truths, split)
    frames = []
    for mask, (path, probability) in zip(
        truths.find(names, "mask"), _read(predictions, names), strict=True
    ):
        try:
            truth = read_mask(mask, probability.shape)
        except InputError as error:
            raise InputError(f"cannot score {path}: {error}") from None
        frames.append(count_frame(probability, truth, threshold))
    return frames


def record_folder(
    predictions: PathLike,
    masks: PathLike,
    method: Method,
    *,
    images: PathLike | None = None,
    split: PathLike | None = None,
    threshold: float = 0.5,
    size: int | None = None,
) -> dict[str, Any]:
    """Score as ``count_folder`` does, and return the fields of a result record.

    The frames, in ``images`` or else beside the masks, identify the protocol. Those that the method
    was trained or validated on are refused, whatever their names. With ``size``, predictions are
    squares of that side, and the masks are resized to them.
    """
    truths = NamedFiles(masks)
    names = _listed(truths, split)
    frames = NamedFiles(images or _frames_beside(Path(masks)))
    scored = [_describe("test", frames, names, split)]
    seen = [
        _describe_source(role, Path(source), frames)
        for role, sources in (("training", method.trained_on), ("validation", method.validated_on))
        for source in sources or ()
    ]
    refuse_overlap(scored, seen, "test")

    counts, targets = [], []
    for frame, probability, truth in read_frames(predictions, truths, frames, names, size):
        counts.append(count_frame(probability, truth, threshold))
        targets.append(describe_targets(frame, probability > threshold, truth))
    training = {
        "data": None if method.trained_on is None else seen,
        "selection": method.selection and {"stated": method.selection},
    }
    fields = {
        "origin": "predictions",
        "cost": {"parameters": method.parameters, "gflops": method.gflops},
        "code": describe_code(),
        **compute_details(counts, threshold),
        **break_down(targets),
    }
    return assemble_record(method.name, compute_scores(counts), scored, training, fields)


def read_frames(
    predictions: PathLike,
    truths: NamedFiles,
    frames: NamedFiles,
    names: list[str],
    size: int | None,
) -> Iterator[tuple[NDArray, NDArray[np.float32], NDArray[np.bool_]]]:
    """Yield each frame, its predicted probabilities and its ground truth, at the scored size."""
    paths = frames.find(names, "image"), truths.find(names, "mask")
    for image, mask, (path, probability) in zip(*paths, _read(predictions, names), strict=True):
        frame = read_image(image)
        shape = frame.shape[:2] if size is None else (size, size)
        if probability.shape != shape:
            raise InputError(
                f"{path} is {probability.shape[1]}×{probability.shape[0]} but is scored at "
                f"{shape[1]}×{shape[0]}; predictions have their frames' sizes, or that of --size"
            )
        truth = resize_mask(read_mask(mask, frame.shape), shape)
        yield resize_frame(frame, shape), probability, truth


def _read(predictions: PathLike, names: list[str]) -> Iterator[tuple[Path, NDArray[np.float32]]]:
    paths = NamedFiles(predictions, IMAGE_SUFFIXES | {".npy"}).find(names, "prediction")
    scale = prediction_scale(paths)
    return ((path, read_probability(path, scale)) for path in paths)


def _listed(files: NamedFiles, split: PathLike | None) -> list[str]:
    names = files.names if split is None else read_split_list(split, files)
    if not names:
        raise InputError(f"{files.folder} holds no masks or frames")
    return names


def _frames_beside(masks: Path) -> Path:
    masks = masks.absolute()
    for root in masks.parents[:2]:
        with contextlib.suppress(MissingInputError):
            image_folder, mask_folder = find_folders(root)
            if masks.is_relative_to(mask_folder):
                return image_folder / masks.relative_to(mask_folder)
    raise MissingInputError(f"cannot find the frames of {masks}; give their folder as --images")


def _describe_source(role: str, source: Path, scored: NamedFiles) -> dict[str, Any]:
    """Describe a folder of frames, or a list of those in its own data set or else in ``scored``."""
    is_folder = source.is_dir()
    frames = NamedFiles(source) if is_folder else scored
    for root in [source] if is_folder else source.absolute().parents[:2]:
        with contextlib.suppress(MissingInputError):
            frames = NamedFiles(find_folders(root)[0])
            break
    split = None if is_folder else source
    return _describe(role, frames, _listed(frames, split), split)


def _describe(
    role: str, frames: NamedFiles, names: list[str], split: PathLike | None
) -> dict[str, Any]:
    paths = zip(names, frames.find(names, "image"), strict=True)
    return {
        "role": role,
        "dataset": frames.folder.absolute().parent.name,
        "source": Path(split).name if split else f"all frames of {frames.folder.absolute().name}",
        "samples": {name: fingerprint(read_image(path)) for name, path in paths},
    }
