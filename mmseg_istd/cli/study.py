"""Train variants of a multimodal config with several seeds and compare them."""

import argparse
from pathlib import Path
from typing import Any

from mmseg_istd.cli.runner_options import add_runner_arguments, config_from

_STUDIES = ("seeds", "epochs", "fraction", "kfold", "ablation", "fusion")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument("studies", nargs="+", choices=_STUDIES, help="what to vary")
    parser.add_argument("--seeds", type=int, default=3, help="runs of each variant (default: 3)")
    parser.add_argument(
        "--split",
        choices=("test", "val"),
        default="test",
        help="val cross-validates within the training labels (default: test)",
    )
    parser.add_argument(
        "--values",
        nargs="+",
        type=float,
        default=(),
        help="the epochs, fractions or fold counts (default: the paper's)",
    )


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.studies import run_study
    from mmseg_istd.datasets.scene_splits import OPTIMISM_NOTE

    config = config_from(options)
    for study in options.studies:
        path = Path(config.work_dir, f"{Path(config.filename).stem}.{study}.{options.split}.json")
        record = run_study(
            config, study, path, seeds=options.seeds, split=options.split, values=options.values
        )
        print(f"\n{format_study(record)}\n")
        if record["optimistic"]:
            print(OPTIMISM_NOTE)
        print(f"Study record: {path}")
    return 0


def format_study(record: dict[str, Any]) -> str:
    """A Markdown table of means with 95% intervals, and the ANOVA if there is one."""
    header = ["Variant", "OA", "AA", "Kappa", "Precision", "MSE", "RMSE", "norm. MSE", "norm. RMSE"]
    rows = [
        [
            name,
            *(with_interval(summary, key) for key in ("OA", "AA")),
            *(_figure(summary[key], 2) for key in ("Kappa", "Precision")),
            *(_figure(summary[key], 4) for key in ("MSE", "RMSE")),
            *(_figure(summary[f"{key}_normalised"], 2) for key in ("MSE", "RMSE")),
        ]
        for name, summary in record["variants"].items()
    ]
    text = markdown_table(header, rows)
    if (anova := record["anova"])["F"] is not None:
        text += (
            "\n\nANOVA of OA: sum of squares {sum_of_squares:.2f}, "
            "F({df_between}, {df_within}) = {F:.2f}, p = {p:.2g}".format(**anova)
        )
    return text


def markdown_table(header: list[str], rows: list[list[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)


def with_interval(summary: dict[str, Any], key: str) -> str:
    interval = summary[f"{key}_ci95"]
    return f"{summary[key]:.2f}" + ("" if interval is None else f" ± {interval:.2f}")


def _figure(value: float | None, digits: int) -> str:
    return "-" if value is None else f"{value:.{digits}f}"
