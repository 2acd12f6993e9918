"""Scores on the terminal."""

import math


def print_scores(
    scores: dict[str, float], intervals: dict[str, tuple[float, float]] | None = None
) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from mmseg_istd.evaluation.land_cover import LAND_COVER_UNITS
    from mmseg_istd.evaluation.scores import UNITS

    table = Table("Figure", Column("Value", justify="right"), "Unit", box=box.SIMPLE_HEAD)
    if intervals:
        table.add_column("95% interval")
    for name, value in scores.items():
        unit = (UNITS | LAND_COVER_UNITS).get(name, "")
        figure = "undefined" if math.isnan(value) else f"{value:.{2 if unit else 4}f}"
        low, high = (intervals or {}).get(name, (math.nan, math.nan))
        interval = [] if math.isnan(low) else [f"{low:.2f} to {high:.2f}"]
        table.add_row(Text(name), figure, unit, *interval)
    Console().print(table)
