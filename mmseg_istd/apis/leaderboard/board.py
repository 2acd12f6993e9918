"""Sorting records into rankings, land-cover results and reported figures."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mmseg_istd.apis.leaderboard.entry import Entry, checked_entry
from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.evaluation.protocols import NAMED_ORDER, Protocol, identify_protocol
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.folders import list_files
from mmseg_istd.io.records import NotARecordError, read_record


@dataclass
class Board:
    """What a leaderboard shows.

    Attributes:
        split: ``'test'`` or ``'val'``. Results of the other split are left out.
        rankings: The entries of each protocol, by falling IoU.
        land_cover: The land-cover records, by their files.
        reported: Figures from papers.
        left_out: Each other file, with the reason.
    """

    split: str
    rankings: dict[Protocol, list[Entry]] = field(default_factory=dict)
    land_cover: dict[Path, dict[str, Any]] = field(default_factory=dict)
    reported: list[dict[str, Any]] = field(default_factory=list)
    left_out: dict[Path, str] = field(default_factory=dict)


def read_board(sources: Iterable[PathLike], split: str = "test") -> Board:
    """Read record files, and all JSON files below folders."""
    board = Board(split)
    groups: dict[str, tuple[Protocol, list[Entry]]] = {}
    for path in _record_files(sources):
        try:
            record = read_record(path)
        except NotARecordError:
            board.left_out[path] = "not a result record"
            continue
        subject, role = _classify(record)
        if subject not in ("infrared", "land cover", "reported"):
            board.left_out[path] = subject
        elif role != split:
            board.left_out[path] = f"scored on {role}"
        elif subject == "reported":
            board.reported += record["figures"]
        elif subject == "land cover":
            board.land_cover[path] = record
        else:
            entry = checked_entry(path, record)
            protocol = identify_protocol(record)
            # Two copies of one unnamed set may have different folder names, and so titles.
            groups.setdefault(protocol.key, (protocol, []))[1].append(entry)
    if not (groups or board.land_cover or board.reported):
        reasons = "".join(f"\n{path}: {reason}" for path, reason in board.left_out.items())
        raise InputError(
            f"found no {split} results; write some with test or score --record{reasons}"
        )
    for key in [
        *(key for key in NAMED_ORDER if key in groups),
        *sorted({*groups} - {*NAMED_ORDER}),
    ]:
        protocol, entries = groups[key]
        _tell_apart(entries)
        board.rankings[protocol] = sorted(entries, key=lambda e: -np.nan_to_num(e.scores["IoU"]))
    return board


def _record_files(sources: Iterable[PathLike]) -> list[Path]:
    files: dict[Path, Path] = {}
    for source in map(Path, sources):
        if not source.exists():
            raise MissingInputError(f"{source} does not exist")
        for path in list_files(source, {".json"}) if source.is_dir() else [source]:
            files.setdefault(path.resolve(), path)
    return list(files.values())


def _classify(record: dict[str, Any]) -> tuple[str, str]:
    """Return what a record is about, and the split that it was scored on."""
    if kind := record.get("kind"):
        return "reported" if kind == "reported" else f"of kind {kind}", "test"
    role = " and ".join(sorted({part["role"] for part in record.get("split") or ()})) or "test"
    scores = record.get("scores") or {}
    if record.get("variants") or record.get("scenes"):
        return "land cover", record.get("scored") or "test"
    if "OA" in scores:
        return "land cover", role
    if record.get("frames") or "Pd" in scores:
        return "infrared", role
    return "holds no small-target or land-cover scores", role


def _tell_apart(entries: list[Entry]) -> None:
    """Add to labels that are the same their files' names, or if need be their paths."""
    labels = [entry.label for entry in entries]
    for origin in (lambda path: path.name, Path.as_posix):
        uses = Counter(entry.label for entry in entries)
        for entry, label in zip(entries, labels, strict=True):
            if uses[entry.label] > 1:
                entry.label = f"{label} ({origin(entry.path)})"
