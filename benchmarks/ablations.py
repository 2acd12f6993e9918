"""Train variants of the lite model on one short budget, and score them on SIRST's validation list.

python -m benchmarks.ablations [VARIANT ...]

The record is saved after each run, and the same command continues it.
"""

import argparse
import tempfile
from pathlib import Path

from mmengine.hooks import Hook

from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.training import train
from mmseg_istd.engine.provenance import describe_code, describe_hardware
from mmseg_istd.io.records import read_record, write_record

CONFIG = "wt_hmff/ablations/wt-hmff_lite_lc_1xb6-400_sirst.py"
RECORD = Path(__file__).parents[1] / "results/ablations/sirst.json"
FIGURES = ("IoU", "nIoU", "Pd", "Fa")

_NO_WTCONV, _NO_HMFF = {"model.backbone.with_wtconv": False}, {"model.neck.with_hmff": False}


def _wavelet(name, levels):
    return {**_NO_HMFF, "model.backbone.wt_type": name, "model.backbone.wt_levels": levels}


# Each variant's options and number of seeds.
VARIANTS = {
    "baseline": (_NO_WTCONV | _NO_HMFF, 3),
    "db4-1": (_wavelet("db4", 1), 3),
    "hmff": (_NO_WTCONV, 3),
    "both": ({}, 3),
    **{f"db4-{levels}": (_wavelet("db4", levels), 1) for levels in (2, 3)},
    **{f"haar-{levels}": (_wavelet("haar", levels), 1) for levels in (1, 2, 3)},
    "dcn": (
        {"model.backbone.dcn": dict(type="DCNv2"), "model.backbone.stage_with_dcn": (0, 0, 1, 1)},
        3,
    ),
}


class _KeepScores(Hook):
    def after_val_epoch(self, runner, metrics):
        self.scores = {name: metrics[name] for name in FIGURES}


def run_variant(name, seed):
    options = {**VARIANTS[name][0], "randomness.seed": seed, "log_level": "ERROR"}
    with tempfile.TemporaryDirectory() as work_dir:
        train(load_config(CONFIG, options, work_dir=work_dir), hooks=[kept := _KeepScores()])
    provenance = {"code": describe_code(), "hardware": describe_hardware()}
    return {"variant": name, "seed": seed, "scores": kept.scores, **provenance}


def _runs():
    return read_record(RECORD)["runs"] if RECORD.exists() else []


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("variants", nargs="*", help="default: all but dcn, which needs MMCV's ops")
    for name in parser.parse_args().variants or [name for name in VARIANTS if name != "dcn"]:
        for seed in range(VARIANTS[name][1]):
            if not any((run["variant"], run["seed"]) == (name, seed) for run in _runs()):
                run = run_variant(name, seed)
                write_record(
                    RECORD, {"kind": "ablation", "config": CONFIG, "runs": [*_runs(), run]}
                )
                print(name, seed, run["scores"], flush=True)


if __name__ == "__main__":
    main()
