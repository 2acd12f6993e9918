"""A table as plain text and numbers, which each format then escapes in its own way."""

import math
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """A number, shown by a format specification, with its 95% interval and a remark."""

    value: float | None
    spec: str = ".2f"
    interval: tuple[float, float] | None = None
    remark: str = ""

    @property
    def is_defined(self) -> bool:
        return self.value is not None and math.isfinite(self.value)

    @property
    def text(self) -> str:
        return format(self.value, self.spec) if self.is_defined else "-"

    @property
    def bounds(self) -> tuple[float, float] | None:
        return self.interval if self.interval and all(map(math.isfinite, self.interval)) else None

    @property
    def detail(self) -> str:
        return "{:.1f} to {:.1f}".format(*self.bounds) if self.bounds else self.remark

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


Cell = str | Figure


@dataclass(frozen=True)
class Table:
    """Rows under a header. Tables of one ``kind`` share their columns and a CSV file."""

    kind: str
    title: str
    header: list[str]
    rows: list[list[Cell]]
    note: str = ""

    @property
    def is_numeric(self) -> list[bool]:
        return [isinstance(cell, Figure) for cell in self.rows[0]]


@dataclass(frozen=True)
class Section:
    """A heading, its main table, and further ones."""

    key: str
    title: str
    tables: list[Table]


def one_line(text: object) -> str:
    """Replace line breaks and what else no format can show with a space."""
    return re.sub(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+", " ", str(text)).strip()
