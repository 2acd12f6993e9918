"""Adding a model's speed to its result records, without scoring anything again."""

import json
import statistics
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from mmseg_istd.apis.detector import Detector
from mmseg_istd.datasets.scenes import generate_scene
from mmseg_istd.engine.checkpoints import own_meta, read_checkpoint, resolve_checkpoint
from mmseg_istd.engine.provenance import describe_code, describe_hardware
from mmseg_istd.engine.weights import released_weights
from mmseg_istd.errors import InputError
from mmseg_istd.evaluation.cost import COST_SIDE
from mmseg_istd.io.files import PathLike
from mmseg_istd.io.records import read_record, to_json, write_record

_MIN_CALLS, _MIN_SECONDS = 3, 2.0


def add_speeds(
    records: Sequence[PathLike], models: Sequence[PathLike] = (), device: str | None = None
) -> Iterator[tuple[PathLike, float | InputError]]:
    """Time each record's model and save that, yielding the milliseconds or why there are none.

    Args:
        records: Records of ``evaluate``.
        models: Checkpoints or work directories. A record takes the first of these, or of the
            released models, that has its model's settings; weights do not change the time.
        device: Where to run; by default the GPU if there is one.
    """
    candidates = [*map(resolve_checkpoint, models), *released_weights().values()]
    settings = {path: _settings(own_meta(read_checkpoint(path))) for path in candidates}
    speeds: dict[Path, dict[str, Any]] = {}
    for path in records:
        record = read_record(path)
        wanted = _settings(record.get("config"))
        model = next((model for model in candidates if settings[model] == wanted), None)
        if record.get("kind") or record.get("tta") or not (wanted and record.get("frames")):
            yield path, InputError("only a record of test, without --tta, has a model to time")
        elif model is None:
            yield path, InputError("no model has its settings; give its checkpoint as --models")
        else:
            if model not in speeds:
                speeds[model] = measure_speed(Detector(model, device=device))
            write_record(path, record | {"speed": speeds[model]})
            yield path, speeds[model]["milliseconds"]


def measure_speed(detector: Detector) -> dict[str, Any]:
    """Return the median time from an array to its targets, for a generated 512² frame."""
    frame = generate_scene(0, (COST_SIDE, COST_SIDE)).frame
    detector(frame)
    seconds: list[float] = []
    while len(seconds) < _MIN_CALLS or sum(seconds) < _MIN_SECONDS:
        start = time.perf_counter()
        detector(frame)
        seconds.append(time.perf_counter() - start)
    return {
        "milliseconds": round(1000 * statistics.median(seconds), 2),
        "side": COST_SIDE,
        "calls": len(seconds),
        "device": detector.runtime.device.type,
        "hardware": describe_hardware(),
        "code": describe_code(),
    }


def _settings(holder: Any) -> Any:
    """Return the model's settings as JSON holds them, with lists for tuples."""
    return json.loads(to_json(holder.get("model"))) if isinstance(holder, dict) else None
