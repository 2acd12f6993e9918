"""Scores on the terminal."""

import math


def print_scores(scores: dict[str, float]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from mmseg_istd.evaluation.land_cover import LAND_COVER_UNITS
    from mmseg_istd.evaluation.scores import UNITS

    table = Table("Figure", Column("Value", justify="right"), "Unit", box=box.SIMPLE_HEAD)
    for name, value in scores.items():
        unit = (UNITS | LAND_COVER_UNITS).get(name, "")
        figure = "undefined" if math.isnan(value) else f"{value:.{2 if unit else 4}f}"
        table.add_row(Text(name), figure, unit)
    Console().print(table)
