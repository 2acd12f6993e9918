"""Print the tables of configs/jdqn/README.md from the records in results/multimodal.

python -m benchmarks.scene_tables
"""

from pathlib import Path

from mmseg_istd.cli.study import markdown_table, with_interval
from mmseg_istd.io.records import read_record

RESULTS = Path(__file__).parents[1] / "results" / "multimodal"
HOUSTON, TRENTO, SLOVENIA = "1xb128-1k_houston-pixels", "1xb128-400_trento", "1xb128-200_slovenia"


def study(name: str) -> dict:
    return read_record(RESULTS / f"jdqn-dmn_{name}.json")


def first_row(name: str) -> dict:
    return next(iter(study(name)["variants"].values()))


def oa_and_aa(summary: dict | None) -> str:
    return " / ".join(with_interval(summary, key) for key in ("OA", "AA")) if summary else "-"


def separated_splits() -> str:
    baselines = read_record(RESULTS / "scene_baselines.json")["scenes"]
    rows = []
    for scene, name in [
        ("Houston pixels", f"{HOUSTON}.fusion.test"),
        ("Trento", f"{TRENTO}.fusion.test"),
        ("Slovenia", f"smooth_{SLOVENIA}.seeds.test"),
    ]:
        models = baselines[scene.lower().replace(" ", "-")]
        method, best = max(models.items(), key=lambda item: item[1]["OA"])
        seconds = max(run["seconds"] for run in study(name)["runs"])
        baseline = f"{best['OA']:.2f} / {best['AA']:.2f} ({method})"
        rows.append([scene, oa_and_aa(first_row(name)), baseline, f"{seconds:.0f} s"])
    return markdown_table(["Scene", "Default config", "Best baseline", "Longest run"], rows)


def random_splits() -> str:
    rows = []
    for scene, name in [("Houston pixels", HOUSTON), ("Trento", TRENTO)]:
        summary = first_row(f"{name}-random90.seeds.test")
        rows.append([scene, oa_and_aa(summary), f"{summary['Precision']:.2f}"])
    return markdown_table(["Scene", "OA / AA", "Precision"], rows)


def side_by_side(columns: dict[str, str]) -> str:
    """A row for each variant, a column for each study, and their ANOVAs last."""
    records = [study(name) for name in columns.values()]
    rows = [
        [variant, *(oa_and_aa(record["variants"].get(variant)) for record in records)]
        for variant in records[0]["variants"]
    ]
    anovas = [record["anova"] for record in records]
    if all(anova["F"] for anova in anovas):
        text = "F({df_between}, {df_within}) = {F:.2f}, p = {p:.2g}"
        rows.append(["ANOVA of OA", *(text.format(**anova) for anova in anovas)])
    return markdown_table(["Variant", *columns], rows)


def tables() -> dict[str, str]:
    full = {"Trento, full": f"full_{TRENTO}", "Slovenia, full": f"full_{SLOVENIA}"}
    defaults = [first_row(f"{TRENTO}.fusion.val"), first_row(f"smooth_{SLOVENIA}.seeds.val")]
    validation = side_by_side({scene: f"{name}.ablation.val" for scene, name in full.items()})
    ablation = {scene: f"{name}.ablation.test" for scene, name in full.items()}
    fusion = {"Houston pixels": HOUSTON, "Trento": TRENTO, "Slovenia, full": f"full_{SLOVENIA}"}
    return {
        "separated": separated_splits(),
        "random": random_splits(),
        "ablation": side_by_side(ablation | {"Houston pixels": f"{HOUSTON}.ablation.test"}),
        "validation": f"{validation}\n| default config | {' | '.join(map(oa_and_aa, defaults))} |",
        "fusion": side_by_side({scene: f"{name}.fusion.test" for scene, name in fusion.items()}),
    }


if __name__ == "__main__":
    print(*tables().values(), sep="\n\n")
