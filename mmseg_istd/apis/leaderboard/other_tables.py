"""The tables that rank nothing: land cover, and figures from papers."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mmseg_istd.apis.leaderboard.infrared_tables import HEADLINE
from mmseg_istd.apis.leaderboard.table import Cell, Figure, Section, Table

# The first variant of these studies is the config itself.
_STUDIES_OF_ONE_CONFIG = ("seeds", "ablation", "fusion")
_LAND_COVER = ("OA", "AA", "Kappa")


def land_cover_section(records: dict[Path, dict[str, Any]]) -> Section:
    rows: dict[tuple[str, ...], list[Cell]] = {}
    for path, record in records.items():
        for scene, method, optimistic, runs, scores in _land_cover_results(path, record):
            figures = [_with_interval(scores, name) for name in _LAND_COVER]
            split = "random, optimistic" if optimistic else "separated"
            # Several studies of one config repeat its result.
            key = scene, split, method, *map(str, figures)
            rows.setdefault(key, [scene, split, method, *figures, Figure(runs, "d")])
    table = Table(
        "land_cover",
        "Scores in percent",
        ["Scene", "Split", "Method", *_LAND_COVER, "Runs"],
        [rows[key] for key in sorted(rows, key=lambda key: key[:2])],
        "Means, with 95% intervals over seeds. Only rows of one scene and split compare.",
    )
    return Section("land-cover", "Land cover", [table])


def reported_section(figures: list[dict[str, Any]]) -> Section:
    rows: list[list[Cell]] = [
        [
            row["dataset"],
            row["method"],
            *(Figure(row.get(name)) for name in HEADLINE),
            row["protocol"],
            row["source"],
        ]
        for row in figures
    ]
    header = ["Data set", "Method", *HEADLINE, "Protocol, as stated", "Source"]
    note = "Splits, sizes, scorers and checkpoint selection differ, so these are not ranked."
    table = Table("reported", "Figures from papers", header, rows, note)
    return Section("reported", "Reported, not rerun", [table])


def _land_cover_results(
    path: Path, record: dict[str, Any]
) -> Iterator[tuple[str, str, bool, int, dict[str, Any]]]:
    """Yield the scene, method, whether the split is optimistic, the runs and the scores."""
    name = record.get("name") or path.stem
    if record.get("scenes"):
        for scene, methods in record["scenes"].items():
            yield from ((scene, method, False, 1, scores) for method, scores in methods.items())
    elif record.get("variants"):
        # A study names no data set, but config names end in theirs.
        scene, method = name.rpartition("_")[2], path.stem.removesuffix(f".{record.get('scored')}")
        method = method.removesuffix(f".{record.get('study')}")
        variants = list(record["variants"].items())
        is_one_config = record.get("study") in _STUDIES_OF_ONE_CONFIG
        for variant, scores in variants[:1] if is_one_config else variants:
            runs = sum(run["variant"] == variant for run in record.get("runs") or ())
            label = method if is_one_config else f"{method}, {variant}"
            yield scene, label, bool(record.get("optimistic")), runs, scores
    else:
        parts = record.get("split") or []
        scene = " + ".join(f"{part['dataset']} ({part.get('source')})" for part in parts)
        yield scene, name, any(part.get("optimistic") for part in parts), 1, record["scores"]


def _with_interval(scores: dict[str, Any], name: str) -> Figure:
    mean, half = scores.get(name), scores.get(f"{name}_ci95")
    if mean is None or half is None:
        return Figure(mean)
    return Figure(mean, interval=(mean - half, mean + half))
