"""A row for each detected target, as CSV and as JSON."""

import csv
import os
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from mmseg_istd.io.records import to_json

CSV_NAME, JSON_NAME = "detections.csv", "detections.json"
COLUMNS = ("file", "x", "y", "left", "top", "right", "bottom", "area", "score", "frame", "scr")

_DECIMALS = {"x": 2, "y": 2, "score": 4, "scr": 2}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_JSON_HEAD = b'{"format": "mmseg-istd-detections", "version": 1, "targets": ['
_JSON_TAIL = b"\n]}\n"


class TargetTables:
    """Both files are whole after each ``add``, so an interrupted run keeps what it finished."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._separator = folder, "\n"

    def __enter__(self) -> Self:
        self._folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as files:
            self._csv = files.enter_context(
                (self._folder / CSV_NAME).open(
                    "w", encoding="utf-8", errors="backslashreplace", newline=""
                )
            )
            self._json = files.enter_context((self._folder / JSON_NAME).open("wb", buffering=0))
            self._files = files.pop_all()
        self._table = csv.DictWriter(self._csv, COLUMNS)
        self._table.writeheader()
        self._csv.flush()
        self._json.write(_JSON_HEAD + _JSON_TAIL)
        return self

    def __exit__(self, *_: object) -> None:
        self._files.close()

    def add(self, rows: Iterable[dict[str, Any]]) -> None:
        """Append rows, each with the keys of ``COLUMNS``."""
        text = ""
        for row in rows:
            figures = {key: f"{row[key]:.{places}f}" for key, places in _DECIMALS.items()}
            self._table.writerow(row | figures | {"file": _as_text(row["file"])})
            text += self._separator + to_json(row | {k: float(v) for k, v in figures.items()})
            self._separator = ",\n"
        self._csv.flush()
        self._json.seek(-len(_JSON_TAIL), os.SEEK_END)
        self._json.write(text.encode() + _JSON_TAIL)


def _as_text(path: str) -> str:
    """Spell a path so that a spreadsheet does not take it for a formula, and it still opens."""
    return f"./{path}" if path.lstrip(" ").startswith(_FORMULA_STARTS) else path
