"""One infrared result, checked against its own counts."""

import math
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.scores import COLUMNS, column_scores
from mmseg_istd.evaluation.uncertainty import Difference, bootstrap_intervals, paired_differences


@dataclass
class Entry:
    """A row of a ranking. Its figures come from the record's per-frame counts."""

    path: Path
    record: dict[str, Any]
    label: str

    @cached_property
    def columns(self) -> dict[str, NDArray[np.int64]]:
        return {name: np.array(self.record["frames"][name], np.int64) for name in COLUMNS}

    @cached_property
    def scores(self) -> dict[str, float]:
        return column_scores(self.columns)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        return bootstrap_intervals(self.columns)

    def less(self, other: "Entry") -> dict[str, Difference] | None:
        """Compare frame by frame, unless the records do not say which frame is which."""
        for key in ("fingerprints", "names"):
            ours, theirs = (entry.record.get(key) or [] for entry in (self, other))
            if ours and sorted(ours) == sorted(theirs):
                return paired_differences(self._sorted_by(ours), other._sorted_by(theirs))
        return None

    def _sorted_by(self, keys: list[str]) -> dict[str, NDArray[np.int64]]:
        order = np.argsort(keys, kind="stable")
        return {name: column[order] for name, column in self.columns.items()}


def checked_entry(path: Path, record: dict[str, Any]) -> Entry:
    """Refuse a record that is incomplete, or that disagrees with itself."""

    def require(holds: Any, problem: str) -> None:
        if not holds:
            raise InputError(f"{path} {problem}; write it again with mmseg-istd test or score")

    for key in ("name", "scores", "split", "training", "frames", "curves"):
        require(record.get(key), f"has no {key}")
    lengths = {len(record["frames"].get(name, ())) for name in COLUMNS}
    lengths |= {len(record[key]) for key in ("names", "fingerprints") if record.get(key)}
    if all(part.get("samples") for part in record["split"]):
        lengths.add(sum(part["samples"] for part in record["split"]))
    require(len(lengths) == 1 and 0 not in lengths, "lacks the counts or names of some frames")
    curves = record["curves"]
    series = [
        [curves["roc"]["FPR"], curves["roc"]["TPR"]],
        [*map(curves["pd_fa"].get, ("Fa", "Pd"))],
    ]
    series += [[g["from"], g["targets"], g["Pd"]] for g in (record.get("Pd_by") or {}).values()]
    require(
        all(len({*map(len, lists)}) == 1 for lists in series), "has a curve with points missing"
    )

    entry = Entry(path, record, record["name"] + " + TTA" * bool(record.get("tta")))
    require((entry.columns["detected"] <= entry.columns["targets"]).all(), "finds too many targets")
    for name, counted in entry.scores.items():
        stated = record["scores"].get(name)
        agrees = math.isnan(counted) if stated is None else abs(stated - counted) < 0.006
        require(agrees, f"states {name} {stated}, but its frames give {counted:.2f}")
    scored = {(part["role"], part.get("sha256")) for part in record["split"] if part.get("sha256")}
    for part in record["training"].get("data") or ():
        barred = ("test",) if part["role"] == "validation" else ("test", "val")
        is_seen = any((role, part.get("sha256")) in scored for role in barred)
        require(not is_seen, f"was scored on its own {part['role']} frames")
    return entry
