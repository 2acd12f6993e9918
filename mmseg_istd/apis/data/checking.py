"""Everything that is wrong with a data set, found in one pass."""

import itertools
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmseg_istd.components import Components
from mmseg_istd.errors import ISTDError
from mmseg_istd.io.files import PathLike, resolve_data_path
from mmseg_istd.io.folders import NamedFiles, summarize
from mmseg_istd.io.images import drop_alpha, fingerprint, read_image, read_mask
from mmseg_istd.io.splits import find_folders, given_splits


@dataclass
class DataReport:
    """What a data set holds.

    Attributes:
        fingerprints: A hash of the pixels of each usable frame, by name.
        sizes: The distinct ``(height, width)`` of those frames.
        target_areas: Pixels in each target.
        splits: Number of frames in each split that the set gives.
        errors: Faults that stop training or inflate scores.
        notes: What may be meant, but is worth a look.
    """

    fingerprints: dict[str, str] = field(default_factory=dict)
    sizes: set[tuple[int, ...]] = field(default_factory=set)
    target_areas: list[int] = field(default_factory=list)
    splits: dict[str, int] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def check_data(root: PathLike) -> DataReport:
    """Read every frame, mask and split list of a data set, as ``ISTDDataset`` would."""
    root = resolve_data_path(root)
    images, masks = map(NamedFiles, find_folders(root))
    report, empty, constant = DataReport(), [], []
    for name in images.names:
        try:
            frame = read_image(images.find([name], "image")[0])
            mask = read_mask(masks.find([name], "mask")[0], frame.shape)
        except ISTDError as error:
            report.errors.append(str(error))
            continue
        report.fingerprints[name] = fingerprint(frame)
        report.sizes.add(frame.shape[:2])
        report.target_areas += Components.of_mask(mask).areas.tolist()
        colours = drop_alpha(frame)
        empty += [name] * (not mask.any())
        constant += [name] * bool(np.all(colours == colours[0, 0]))
    if not images.names:
        report.errors.append(f"{images.folder} holds no frames")

    twins = defaultdict(list)
    for name, mark in report.fingerprints.items():
        twins[mark].append(name)
    for finding, names in {
        "Masks without a frame": [name for name in masks.names if name not in images],
        "Frames without a target": empty,
        "Constant frames": constant,
        "Identical frames": [" = ".join(group) for group in twins.values() if len(group) > 1],
    }.items():
        if names:
            report.notes.append(f"{finding} ({len(names)}): {summarize(names)}")
    try:
        _check_splits(root, images, report)
    except ISTDError as error:
        report.errors.append(str(error))
    return report


def _check_splits(root: Path, images: NamedFiles, report: DataReport) -> None:
    splits = given_splits(root, images)
    report.splits = {name: len(split.names) for name, split in splits.items()}
    for split in splits.values():
        if absent := [name for name in split.names if name not in images]:
            report.errors.append(f"{split.source} lists absent frames: {summarize(absent)}")
    marks = report.fingerprints
    for first, second in itertools.combinations(splits, 2):
        if "trainval" in (first, second) and "test" not in (first, second):
            continue
        seen = {marks[name] for name in splits[first].names if name in marks}
        if shared := [name for name in splits[second].names if marks.get(name) in seen]:
            report.errors.append(
                f"{len(shared)} {second} frames are also in {first}: {summarize(shared)}"
            )
    listed = {name for split in splits.values() for name in split.names}
    if splits and (rest := [name for name in images.names if name not in listed]):
        report.notes.append(f"Frames in no split ({len(rest)}): {summarize(rest)}")
