"""Scores on the terminal."""

import math


def print_scores(scores: dict[str, float]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from mmseg_istd.evaluation.scores import UNITS

    table = Table("Figure", Column("Value", justify="right"), "Unit", box=box.SIMPLE_HEAD)
    for name, value in scores.items():
        figure = "undefined" if math.isnan(value) else f"{value:.2f}"
        table.add_row(Text(name), figure, UNITS.get(name, ""))
    Console().print(table)
