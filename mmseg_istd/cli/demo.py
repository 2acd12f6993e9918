"""Train the lite model on generated scenes, score it and draw its detections."""

import argparse

from mmseg_istd.cli.tables import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", default="work_dirs/demo", help="default: work_dirs/demo")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.demo import run_demo

    print("Training on generated scenes; this takes about two minutes on two CPU cores.")
    print_scores(run_demo(options.out).scores)
    print(f"The checkpoints are in {options.out}, and the pictures in {options.out}/pictures")
    return 0
