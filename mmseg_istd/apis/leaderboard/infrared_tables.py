"""The tables of one protocol."""

import itertools
from typing import Any

from mmseg_istd.apis.leaderboard.entry import Entry
from mmseg_istd.apis.leaderboard.table import Cell, Figure, Section, Table
from mmseg_istd.evaluation.breakdown import GROUP_STARTS
from mmseg_istd.evaluation.protocols import Protocol

HEADLINE = ("IoU", "nIoU", "Pd", "Fa")
SIGNIFICANCE = 0.05


def protocol_section(protocol: Protocol, entries: list[Entry]) -> Section:
    tables = [_ranking(entries), _paired(entries), *(_pd_by(key, entries) for key in GROUP_STARTS)]
    return Section(protocol.key, protocol.title, [table for table in tables if table.rows])


def timed_on(entry: Entry) -> str | None:
    """Say under which conditions an entry was timed. Only times under the same ones compare."""
    if not (speed := entry.record.get("speed")):
        return None
    hardware = speed["hardware"]
    threads = f"{hardware['threads']} thread{'s' * (hardware['threads'] != 1)} of {hardware['cpu']}"
    processor = threads if speed["device"] == "cpu" else hardware.get("gpu") or speed["device"]
    return f"{speed['side']}² on {processor}"


def _ranking(entries: list[Entry]) -> Table:
    machines = list(dict.fromkeys(filter(None, map(timed_on, entries))))
    marks = {name: f"machine {n}" if machines[1:] else "" for n, name in enumerate(machines, 1)}
    rows: list[list[Cell]] = []
    for entry in entries:
        cost, speed = (entry.record.get(key) or {} for key in ("cost", "speed"))
        rows.append(
            [
                Figure(
                    1 + sum(other.scores["IoU"] > entry.scores["IoU"] for other in entries), "d"
                ),
                entry.label,
                *(Figure(entry.scores[name], interval=entry.intervals[name]) for name in HEADLINE),
                _trained_on(entry.record),
                _selection(entry.record),
                Figure(cost.get("parameters"), ",.0f"),
                Figure(cost.get("gflops")),
                Figure(
                    speed.get("milliseconds"), ".1f", remark=marks.get(timed_on(entry) or "", "")
                ),
            ]
        )
    columns = entries[0].columns
    note = f"{len(columns['targets'])} frames, {columns['targets'].sum()} targets."
    note += "".join(f" Timed at {name}{mark and f' ({mark})'}." for name, mark in marks.items())
    header = ["Rank", "Method", *HEADLINE, "Trained on", "Chosen by", "Parameters", "GFLOPs", "ms"]
    return Table("leaderboard", "Ranking by IoU", header, rows, note)


def _trained_on(record: dict[str, Any]) -> str:
    data = record["training"].get("data")
    if data is None:
        return "not stated, so not checked for overlap"
    parts = [
        part["dataset"] + (f" ({n} frames)" if (n := part.get("samples")) else " (not checked)")
        for part in data
        if part["role"] == "training"
    ]
    return (" + ".join(parts) or "nothing") + ", as stated" * (
        record.get("origin") == "predictions"
    )


def _selection(record: dict[str, Any]) -> str:
    selection = record["training"].get("selection") or {}
    if selection.get("by") == "step":
        step = "".join(
            f"{unit} {selection[unit]}" for unit in ("iter", "epoch") if unit in selection
        )
        text = f"no validation, {step}"
    elif selection.get("by"):
        text = f"validation {selection['by']}"
    else:
        text = selection.get("stated") or "not stated"
    threshold = record.get("threshold") or 0.5
    return text if threshold == 0.5 else f"{text}; cut at {threshold:g}"


def _paired(entries: list[Entry]) -> Table:
    rows: list[list[Cell]] = []
    for first, second in itertools.combinations(entries, 2):
        differences = first.less(second)
        row: list[Cell] = [first.label, second.label]
        if differences is None:
            rows.append([*row, "frames cannot be paired", *[Figure(None)] * 6])
            continue
        shown = {name: differences[name] for name in ("IoU", "Pd", "Fa")}
        row.append(", ".join(n for n, d in shown.items() if d.p < SIGNIFICANCE) or "no evidence")
        for difference in shown.values():
            row += [
                Figure(difference.value, "+.2f", difference.interval),
                Figure(difference.p, ".4f"),
            ]
        rows.append(row)
    header = ["A", "B", "Differ in"]
    header += [title for name in ("IoU", "Pd", "Fa") for title in (f"{name}, A - B", f"p, {name}")]
    note = (
        f"A permutation test over frames, at p below {SIGNIFICANCE}. It covers the choice of "
        "frames, not of seeds, and is not corrected for the number of pairs."
    )
    return Table("paired", "Do they differ?", header, rows, note)


def _pd_by(key: str, entries: list[Entry]) -> Table:
    starts = GROUP_STARTS[key]
    rows: list[list[Cell]] = []
    for entry in entries:
        groups = (entry.record.get("Pd_by") or {}).get(key)
        if groups and tuple(groups["from"]) == starts:
            cells = zip(groups["Pd"], groups["targets"], strict=True)
            rows.append([entry.label, *(Figure(pd, ".1f", remark=f"of {n}") for pd, n in cells)])
    is_area = key == "area"
    ranges = [f"{low} to {high - is_area}" for low, high in itertools.pairwise(starts)]
    title = "Pd by target area in pixels" if is_area else "Pd by signal-to-clutter ratio"
    return Table(f"pd_by_{key}", title, ["Method", *ranges, f"{starts[-1]} or more"], rows)
