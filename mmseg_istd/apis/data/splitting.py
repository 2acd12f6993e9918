"""Seeded training, validation and test lists for a user's frames."""

import hashlib
import math
from collections.abc import Sequence
from pathlib import PurePosixPath

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from mmseg_istd.apis.data.checking import check_data
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike, atomic_path, resolve_data_path
from mmseg_istd.io.folders import summarize

_SPLITS = ("train", "val", "test")


def split_data(
    root: PathLike, ratios: Sequence[float] = (6, 2, 2), *, seed: int = 0, by_folder: bool = False
) -> dict[str, list[str]]:
    """Write ``train.txt``, ``val.txt`` and ``test.txt`` into a data set that has no splits.

    Identical frames always go to one split. A split of ratio 0 is left out.

    Args:
        root: The data set's folder.
        ratios: Relative sizes of the three splits.
        seed: The same seed and names give the same lists, on any machine.
        by_folder: Keep each subfolder of frames, such as one clip, in one split.
    """
    if len(ratios) != len(_SPLITS) or not all(0 <= r < math.inf for r in ratios) or not ratios[0]:
        raise InputError(f"ratios are three sizes of 0 or more, the first above 0; got {ratios}")
    report = check_data(root)
    if report.splits:
        raise InputError(f"{root} already has splits; remove them first if you want new ones")
    if report.errors:
        raise InputError(summarize(report.errors, "\n"))
    if odd := [ascii(name) for name in report.fingerprints if not name.isprintable()]:
        raise InputError(f"a list cannot hold these names; rename them: {summarize(odd)}")
    groups = _groups(report.fingerprints, by_folder)
    groups.sort(key=lambda group: hashlib.sha256(f"{seed} {group[0]!a}".encode()).digest())
    # The largest clip goes to training, and the small ones then even the shares out.
    groups.sort(key=len, reverse=True)

    shares = {
        name: ratio / sum(ratios) for name, ratio in zip(_SPLITS, ratios, strict=True) if ratio
    }
    if len(groups) < len(shares):
        raise InputError(
            f"{len(groups)} distinct frames or folders cannot fill {len(shares)} splits"
        )
    lists: dict[str, list[str]] = {name: [] for name in shares}
    for group in groups:
        # The split that is least full for its share; this leaves none empty.
        fullness = [len(lists[name]) / share for name, share in shares.items()]
        lists[list(shares)[np.argmin(fullness)]] += group
    for name, names in lists.items():
        with atomic_path(resolve_data_path(root) / f"{name}.txt") as partial:
            partial.write_text("".join(f"{entry}\n" for entry in sorted(names)), encoding="utf-8")
    return lists


def _groups(fingerprints: dict[str, str], by_folder: bool) -> list[list[str]]:
    together = DisjointSet(fingerprints)
    firsts: dict[object, str] = {}
    for name, mark in fingerprints.items():
        for key in [mark, PurePosixPath(name).parent] if by_folder else [mark]:
            together.merge(name, firsts.setdefault(key, name))
    return [sorted(group) for group in together.subsets()]
