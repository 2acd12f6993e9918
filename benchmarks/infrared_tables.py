"""Renew the tables of the model card and of the pages on WT-HMFF from the records in results/.

python -m benchmarks.infrared_tables
"""

import re
import statistics
from collections import Counter
from pathlib import Path

from benchmarks.ablations import FIGURES, RECORD
from mmseg_istd.cli.study import markdown_table
from mmseg_istd.io.records import read_record

REPOSITORY = Path(__file__).parents[1]
RESULTS = REPOSITORY / "results"
PAGES = "mmseg_istd/weights/README.md", "configs/wt_hmff/README.md", "docs/mixing.md"
RELEASED = "default_sirst", "default_irstd1k", "default_nudt", "sirst", "irstd1k", "nudt"


def _infrared(stem, split):
    return read_record(RESULTS / f"infrared/{stem}.{split}.json")


def _figures(scores):
    return " / ".join(f"{scores[name]:.2f}" for name in FIGURES)


def _score_table(stems):
    rows = []
    for stem in stems:
        validation, test = _infrared(stem, "val"), _infrared(stem, "test")
        figures = (_figures(record["scores"]) for record in (validation, test))
        rows.append([f"`{test['name']}`", test["split"][0]["dataset"], *figures])
    return markdown_table(["Model", "Data set", "Validation", "Test"], rows)


def released():
    return _score_table(RELEASED)


def training():
    rows = []
    for stem in ("default_sirst", "sirst", "irstd1k", "nudt", "paper-size_sirst"):
        record = _infrared(stem, "test")
        cost, run = record["cost"], record["training"]
        size = f"{cost['parameters'] / 1e6:.2f} M", f"{cost['gflops']:.2f}"
        machine = "{cpu}, {instructions}".format(**run["hardware"])
        rows.append([f"`{record['name']}`", *size, f"{run['seconds'] / 60:.0f}", machine])
    return markdown_table(["Model", "Parameters", "GFLOPs at 512²", "Minutes", "One core of"], rows)


def sizes():
    return _score_table(["slim_sirst", "paper-size_sirst"])


def scorings():
    records = (read_record(path) for path in sorted(RESULTS.glob("*/*.test.json")))
    counts = Counter(record["split"][0]["dataset"] for record in records if record.get("frames"))
    return markdown_table(
        ["Test list", "Times scored"], [[n, str(counts[n])] for n in sorted(counts)]
    )


def altered():
    record = read_record(RESULTS / "robustness/default.json")
    rows = [[name, _figures(scores)] for name, scores in record["altered"].items()]
    return markdown_table([f"{record['frames_altered']} frames", " / ".join(FIGURES)], rows)


def target_free():
    rows = []
    for name, found in read_record(RESULTS / "robustness/default.json")["target_free"].items():
        counts = found["false_alarms"]
        spread = f"{statistics.median(counts):g}", str(max(counts))
        rows.append([name, str(len(counts)), *spread, f"{found['Fa']:.1f}"])
    return markdown_table(["Scene", "Frames", "Median false alarms", "Most", "Fa"], rows)


def _ablation(labels, seeds):
    def summary(values):
        spread = f" ± {statistics.stdev(values):.1f}" if len(values) > 1 else ""
        return f"{statistics.fmean(values):.1f}{spread}"

    runs = {(run["variant"], run["seed"]): run["scores"] for run in read_record(RECORD)["runs"]}
    rows = [
        [label, *(summary([runs[name, seed][key] for seed in range(seeds)]) for key in FIGURES)]
        for name, label in labels.items()
    ]
    return markdown_table(["Variant", *FIGURES], rows)


def modules():
    labels = {"baseline": "Baseline", "db4-1": "With WTConv", "hmff": "With HMFF", "both": "Both"}
    return _ablation(labels, seeds=3)


def wavelets():
    names = [(wavelet, levels) for wavelet in ("haar", "db4") for levels in (1, 2, 3)]
    return _ablation({f"{name}-{n}": f"`{name}`, {n}" for name, n in names}, seeds=1)


def deformable():
    return _ablation({"both": "Plain", "dcn": "Deformable in stages 3 and 4"}, seeds=3)


TABLES = {
    table.__name__: table
    for table in (
        released,
        training,
        sizes,
        scorings,
        altered,
        target_free,
        modules,
        wavelets,
        deformable,
    )
}


def renewed(page):
    """Return a page with the table that each ``<!-- table NAME -->`` line names below that line."""
    text = (REPOSITORY / page).read_text(encoding="utf-8")
    pattern = r"(<!-- table (\w+) -->\n)(?:\n(?:\|.*\n)+)?"
    return re.sub(pattern, lambda found: f"{found[1]}\n{TABLES[found[2]]()}\n", text)


if __name__ == "__main__":
    for page in PAGES:
        (REPOSITORY / page).write_text(renewed(page), encoding="utf-8")
