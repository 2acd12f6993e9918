"""What the records of a checkpoint and of a folder of predictions have in common."""

from typing import Any

from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.protocols import hash_frames, identify_protocol
from mmseg_istd.evaluation.uncertainty import bootstrap_intervals
from mmseg_istd.io.folders import summarize


def refuse_overlap(scored: list[dict], seen: list[dict], split: str) -> None:
    """Refuse frames that a method has seen. Both lists are as from ``describe_data``."""
    origins = {
        fingerprint: f"{part['role']} data ({part['dataset']}, {part['source']})"
        for part in seen
        if (split, part["role"]) != ("val", "validation")
        for fingerprint in part.get("samples", {}).values()
    }
    samples = [sample for part in scored for sample in part.get("samples", {}).items()]
    if shared := [(name, origins[mark]) for name, mark in samples if mark in origins]:
        sources = " or ".join(sorted({origin for _, origin in shared}))
        raise InputError(
            f"{len(shared)} of the {len(samples)} {split} frames were in this method's "
            f"{sources}, so its scores on them would be inflated: "
            f"{summarize([name for name, _ in shared])}"
        )


def assemble_record(
    name: str,
    scores: dict[str, float],
    scored: list[dict],
    training: dict[str, Any],
    fields: dict[str, Any],
) -> dict[str, Any]:
    """Return a record's fields.

    Args:
        name: The method's name.
        scores: Its figures.
        scored: The scored data, as from ``describe_data``.
        training: How it was made. ``data`` is like ``scored``, or ``None`` if that is unknown.
        fields: The rest. Per-frame counts among them add the protocol and the intervals.
    """
    seen = training["data"]
    samples = [sample for part in scored for sample in part.get("samples", {}).items()]
    record = {
        "name": name,
        "scores": scores,
        "split": [_count_samples(part) for part in scored],
        "training": {**training, "data": seen and [_count_samples(part) for part in seen]},
        **fields,
        "names": [name for name, _ in samples],
    }
    if "frames" not in fields:
        return record
    return {
        "name": name,
        "protocol": identify_protocol(record).key if samples else None,
        "scores": scores,
        "intervals": bootstrap_intervals(fields["frames"]),
        **record,
        "fingerprints": [fingerprint for _, fingerprint in samples],
    }


def _count_samples(part: dict[str, Any]) -> dict[str, Any]:
    """Replace a description's samples with their number and one hash of them all."""
    if "samples" not in part:
        return part
    samples = part["samples"]
    return {**part, "samples": len(samples), "sha256": hash_frames(samples.values())}
