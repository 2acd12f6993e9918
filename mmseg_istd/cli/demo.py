"""Train the lite model on generated scenes, score it and draw its detections."""

import argparse

from mmseg_istd.cli.tables import print_scores
from mmseg_istd.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", default="work_dirs/demo", help="default: work_dirs/demo")
    parser.add_argument("--steps", type=int, help="train for this many steps, for a quicker run")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.demo import run_demo

    if options.steps is not None and options.steps < 2:
        raise InputError(f"--steps must be 2 or more, got {options.steps}")
    print("Training on generated scenes; a full run takes about two minutes on two CPU cores.")
    settings = {"train_cfg.max_iters": options.steps} if options.steps else {}
    print_scores(run_demo(options.out, settings).scores)
    print(f"The checkpoints are in {options.out}, and the pictures in {options.out}/pictures")
    return 0
