"""Protocols: which results may be compared with which.

A protocol is recognised from what was scored, so no name or option can claim one.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

RESIZED_SIDE = 256

_SIRST_TRAIN = "fe0ad75ec21736a6"
_SIRST_VAL_AND_TRAINVAL = ("9c945154e8396cc1", "00ba27ebe490c442")


@dataclass(frozen=True)
class Protocol:
    """Results are ranked together exactly where their protocols' ``key`` is equal."""

    key: str
    title: str
    is_named: bool


@dataclass(frozen=True)
class _TestList:
    """A published list, with the hashes of its frames and of its masks at the two sizes."""

    key: str
    title: str
    frames: str
    native: str
    resized: str


_SIRST = "7262d5777bbae131", "0d0f153fdb6b0e88", "3e06f3e8a9bb6f9b"
_TEST_LISTS = (
    _TestList("sirst-622", "SIRST 6:2:2", *_SIRST),
    _TestList("sirst-41", "SIRST 4:1", *_SIRST),
    _TestList("sirst-11", "SIRST 1:1", "24ab5e0c61a70214", "3645e9f062be88d1", "a41f2280e7e6c01d"),
    _TestList("irstd1k", "IRSTD-1k", "2f888626ceb92fb0", "4e61a81193a6bee2", "c4771f06ae73c68c"),
    # Its frames are 256² as published.
    _TestList("nudt", "NUDT-SIRST", "4b2f021d4b825a5e", "1146f9043893ae56", "1146f9043893ae56"),
)
NAMED_ORDER = tuple(known.key + size for known in _TEST_LISTS for size in ("", f"-{RESIZED_SIDE}"))


def identify_protocol(record: Mapping[str, Any]) -> Protocol:
    """Recognise an infrared record's protocol from its ``split``, ``frames`` and ``training``."""
    parts, masks = record["split"], hash_masks(record["frames"])
    hashes = [(part.get("sha256") or "")[:16] for part in parts]
    matches = [known for known in _TEST_LISTS if [known.frames] == hashes]
    if matches and parts[0]["role"] == "test":
        # SIRST's 6:2:2 and 4:1 share their test list.
        known = matches[0] if _kept_to_sirst_train(record) else matches[-1]
        if masks == known.native:
            return Protocol(known.key, known.title, True)
        if masks == known.resized:
            return Protocol(
                f"{known.key}-{RESIZED_SIDE}", f"{known.title} at {RESIZED_SIDE}²", True
            )
    roles = [part["role"] for part in parts]
    key = _sha256(json.dumps([sorted(hashes), sorted(roles), masks]))[:12]
    sources = " + ".join(f"{part['dataset']} ({part.get('source', roles[0])})" for part in parts)
    return Protocol(f"unnamed-{key}", f"{sources}, unnamed protocol {key}", False)


def hash_frames(fingerprints: Iterable[str]) -> str:
    """One hash of a list of frames, whatever their names and order."""
    return _sha256("".join(sorted(fingerprints)))


def hash_masks(columns: Mapping[str, Any]) -> str:
    """Hash each mask's size, targets and target pixels, which resizing or relabelling changes."""
    keys = "pixels", "targets", "true_positives", "false_negatives"
    masks = [
        (int(pixels), int(targets), int(hits + missed))
        for pixels, targets, hits, missed in zip(*(columns[key] for key in keys), strict=True)
    ]
    return _sha256(json.dumps(sorted(masks)))[:16]


def _kept_to_sirst_train(record: Mapping[str, Any]) -> bool:
    """Whether all that was fitted on SIRST is known to be its 6:2:2 training list."""
    data = record["training"].get("data")
    if data is None:
        return False
    for part in data:
        frames = (part.get("sha256") or "")[:16]
        may_be_sirst = not frames or part["dataset"] == record["split"][0]["dataset"]
        is_other_list = frames in _SIRST_VAL_AND_TRAINVAL or (
            may_be_sirst and frames != _SIRST_TRAIN
        )
        if part["role"] == "training" and is_other_list:
            return False
    return True


def _sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
