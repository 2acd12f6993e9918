"""Result records: one JSON file that says what was scored, how, and with what outcome."""

import json
import math
from pathlib import Path
from typing import Any

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike, atomic_path
from mmseg_istd.io.record_fields import check_fields

RECORD_FORMAT = "mmseg-istd-result"
RECORD_VERSION = 1


class NotARecordError(InputError):
    """A file holds valid JSON, but of something else."""


def write_record(path: PathLike, fields: dict[str, Any]) -> None:
    """Write a record, one top-level field a line. Undefined figures become ``null``."""
    record = {"format": RECORD_FORMAT, "version": RECORD_VERSION, **fields}
    check_fields(json.loads(to_json(record)), str(path))
    lines = [f" {to_json(key)}: {to_json(value)}" for key, value in record.items()]
    with atomic_path(path) as partial:
        partial.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


def read_record(path: PathLike) -> dict[str, Any]:
    try:
        record = json.loads(Path(path).read_bytes())
    except FileNotFoundError:
        raise MissingInputError(f"{path} does not exist") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(record, dict) or record.get("format") != RECORD_FORMAT:
        raise NotARecordError(f"{path} is not a result record: its format is not {RECORD_FORMAT!r}")
    if record.get("version") != RECORD_VERSION:
        raise InputError(
            f"{path} has record version {record.get('version')!r} and this release reads "
            f"version {RECORD_VERSION}; if it is from a later release, upgrade mmseg-istd"
        )
    check_fields(record, str(path))
    return record


def to_json(value: Any) -> str:
    """Return strict JSON, with ``null`` for NaN."""
    return json.dumps(to_plain(value), allow_nan=False)


def to_plain(value: Any) -> Any:
    """Reduce nested values to the types that JSON and ``torch.load(weights_only=True)`` take."""
    if isinstance(value, dict):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, tuple):
        return tuple(to_plain(item) for item in value)
    if isinstance(value, list):
        return [to_plain(item) for item in value]
    if hasattr(value, "tolist"):
        return to_plain(value.tolist())
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, type):
        return value.__name__
    return value if value is None or isinstance(value, int) else str(value)
