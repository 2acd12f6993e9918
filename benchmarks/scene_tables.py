"""Print the tables of configs/jdqn/README.md from the records in results/multimodal.

python -m benchmarks.scene_tables
"""

from pathlib import Path

import numpy as np

from mmseg_istd.cli.study import markdown_table, with_interval
from mmseg_istd.io.records import read_record

RESULTS = Path(__file__).parents[1] / "results" / "multimodal"
HOUSTON, TRENTO, SLOVENIA = "1xb128-1k_houston-pixels", "1xb128-400_trento", "1xb128-200_slovenia"
BEST_HOUSTON, BEST_SLOVENIA = f"log_{HOUSTON}", "ranks_1xb128-300_slovenia"


def study(name: str) -> dict:
    return read_record(RESULTS / f"jdqn-dmn_{name}.json")


def first_row(name: str) -> dict:
    return next(iter(study(name)["variants"].values()))


def oa_and_aa(summary: dict | None) -> str:
    return " / ".join(with_interval(summary, key) for key in ("OA", "AA")) if summary else "-"


def best_baseline(baselines: dict, scene: str) -> tuple[str, dict]:
    return max(baselines[scene.lower().replace(" ", "-")].items(), key=lambda item: item[1]["OA"])


def separated_splits() -> str:
    baselines = read_record(RESULTS / "scene_baselines.json")["scenes"]
    rows = []
    for scene, name in [
        ("Houston pixels", f"{BEST_HOUSTON}.seeds.test"),
        ("Trento", f"{TRENTO}.fusion.test"),
        ("Slovenia", f"{BEST_SLOVENIA}.seeds.test"),
    ]:
        method, best = best_baseline(baselines, scene)
        seconds = max(run["seconds"] for run in study(name)["runs"])
        baseline = f"{best['OA']:.2f} / {best['AA']:.2f} ({method})"
        rows.append([scene, oa_and_aa(first_row(name)), baseline, f"{seconds:.0f} s"])
    return markdown_table(["Scene", "Default config", "Best baseline", "Longest run"], rows)


def validation() -> str:
    """Each scene's configs and its best baseline, on the folds that chose the default."""
    baselines = read_record(RESULTS / "scene_baselines.val.json")["scenes"]
    studies = {
        "Houston pixels": [f"{BEST_HOUSTON}.seeds", f"{HOUSTON}.seeds"],
        "Trento": [f"{TRENTO}.fusion"],
        "Slovenia": [f"{name}.seeds" for name in (BEST_SLOVENIA, SLOVENIA, f"smooth_{SLOVENIA}")],
    }
    rows = []
    for scene, names in studies.items():
        for name in names:
            rows.append([scene, f"`{name.partition('.')[0]}`", oa_and_aa(first_row(f"{name}.val"))])
        method, best = best_baseline(baselines, scene)
        rows.append([scene, method, f"{best['OA']:.2f} / {best['AA']:.2f}"])
    return markdown_table(["Scene", "Method", "OA / AA"], rows)


def slovenia_by_class() -> str:
    """Also OA at the scene's class shares, since validation holds the classes nearly equally."""
    shares = read_record(RESULTS / "scene_baselines.val.json")["mapped_shares"]["slovenia"]
    rows = []
    for split, baselines in [("val", "scene_baselines.val.json"), ("test", "scene_baselines.json")]:
        runs = study(f"{BEST_SLOVENIA}.seeds.{split}")["runs"]
        models = read_record(RESULTS / baselines)["scenes"]["slovenia"]
        forests = {name: [scores] for name, scores in models.items() if "forest" in name}
        for method, results in {"default config": runs, **forests}.items():
            accuracy = np.mean([result["class_accuracy"] for result in results], axis=0)
            rows.append([split, method, *(f"{x:.1f}" for x in (*accuracy, accuracy @ shares))])
    classes = ["Forest", "Grassland", "Shrubland", "Artificial"]
    return markdown_table(["Split", "Method", *classes, "Weighted"], rows)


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
    ablation = {scene: f"{name}.ablation.test" for scene, name in full.items()}
    fusion = {"Houston pixels": HOUSTON, "Trento": TRENTO, "Slovenia, full": f"full_{SLOVENIA}"}
    return {
        "separated": separated_splits(),
        "validation": validation(),
        "slovenia": slovenia_by_class(),
        "random": random_splits(),
        "ablation": side_by_side(ablation | {"Houston pixels": f"{HOUSTON}.ablation.test"}),
        "ablation on validation": side_by_side(
            {scene: f"{name}.ablation.val" for scene, name in full.items()}
        ),
        "fusion": side_by_side({scene: f"{name}.fusion.test" for scene, name in fusion.items()}),
    }


if __name__ == "__main__":
    print(*tables().values(), sep="\n\n")
