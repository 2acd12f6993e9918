"""The types of a result record's fields. Any may be absent, and unknown ones are kept."""

import math
import reprlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from mmseg_istd.errors import InputError


@dataclass(frozen=True)
class Value:
    description: str
    accepts: Callable[[Any], bool]


@dataclass(frozen=True)
class OrNull:
    """A field that may be ``null`` or absent."""

    shape: Any


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 2**53 and math.isfinite(value)


TEXT = Value("text", lambda value: isinstance(value, str))
FLAG = Value("true or false", lambda value: isinstance(value, bool))
NUMBER = Value("a number", _is_number)
AMOUNT = Value("a number from 0", lambda value: _is_number(value) and value >= 0)
COUNT = Value("a whole number from 0", lambda value: AMOUNT.accepts(value) and value % 1 == 0)
FIGURE = OrNull(NUMBER)

_PART = {
    "role": TEXT,
    "dataset": TEXT,
    "source": OrNull(TEXT),
    "samples": OrNull(COUNT),
    "sha256": OrNull(TEXT),
    "optimistic": OrNull(FLAG),
}
_HARDWARE = {"cpu": TEXT, "threads": COUNT, "gpu": OrNull(TEXT)}
_REPORTED = {
    **dict.fromkeys(("dataset", "method", "protocol", "source"), TEXT),
    **dict.fromkeys(("IoU", "nIoU", "Pd", "Fa"), FIGURE),
}
_FIELDS = {
    "name": TEXT,
    "origin": TEXT,
    "scores": {str: FIGURE},
    "intervals": {str: [FIGURE]},
    "threshold": NUMBER,
    "tta": FLAG,
    "split": [_PART],
    "training": {
        "data": OrNull([_PART]),
        "selection": OrNull({"by": OrNull(TEXT), "stated": OrNull(TEXT)}),
    },
    "cost": {"parameters": OrNull(COUNT), "gflops": OrNull(AMOUNT)},
    "speed": {"milliseconds": AMOUNT, "side": COUNT, "device": TEXT, "hardware": _HARDWARE},
    "checkpoint": {"file": TEXT, "sha256": TEXT},
    "names": [TEXT],
    "fingerprints": [TEXT],
    "frames": {str: [COUNT]},
    "curves": {
        "roc": {"FPR": [FIGURE], "TPR": [FIGURE]},
        "pd_fa": {"Fa": [FIGURE], "Pd": [FIGURE]},
    },
    "Pd_by": {str: {"from": [NUMBER], "targets": [COUNT], "Pd": [FIGURE]}},
    "study": TEXT,
    "scored": TEXT,
    "optimistic": FLAG,
    "runs": [{"variant": TEXT, "seed": COUNT, "scores": {str: FIGURE}}],
    "variants": {str: {str: FIGURE}},
    "scenes": {str: {str: {"OA": NUMBER, "AA": NUMBER, "Kappa": FIGURE}}},
}


def check_fields(record: dict[str, Any], origin: str) -> None:
    """Name the first field of the wrong type. A record with a ``kind`` has fields of its own."""
    check(record.get("kind"), OrNull(TEXT), f"{origin}: kind")
    if record.get("kind") == "reported":
        check(record.get("figures"), [_REPORTED], f"{origin}: figures")
    for key, shape in _FIELDS.items() if record.get("kind") is None else ():
        check(record.get(key), OrNull(shape), f"{origin}: {key}")


def check(value: Any, shape: Any, where: str) -> None:
    """Hold a value to a shape: ``[item]``, ``{key: item}``, ``{str: item}`` or a ``Value``."""
    if isinstance(shape, OrNull):
        if value is not None:
            check(value, shape.shape, where)
    elif isinstance(shape, list) and isinstance(value, list):
        for index, item in enumerate(value):
            check(item, shape[0], f"{where}[{index}]")
    elif isinstance(shape, dict) and isinstance(value, dict):
        for key, item in (dict.fromkeys(value, shape[str]) if str in shape else shape).items():
            check(value.get(key), item, f"{where}.{key}")
    elif not (isinstance(shape, Value) and shape.accepts(value)):
        containers: dict[type, str] = {list: "a list", dict: "an object"}
        wanted = containers.get(type(shape)) or shape.description
        found = "is missing" if value is None else f"is {reprlib.repr(value)}"
        raise InputError(f"{where} must be {wanted} but {found}; correct it, or score again")
