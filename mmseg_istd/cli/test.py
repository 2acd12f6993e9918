"""Score a checkpoint and write a result record."""

import argparse

from mmseg_istd.cli import speed
from mmseg_istd.cli.runner_options import add_runner_arguments, config_from
from mmseg_istd.cli.tables import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument("checkpoint", help="a checkpoint, or a work directory for its best one")
    parser.add_argument(
        "--split", choices=("test", "val"), default="test", help="frames to score (default: test)"
    )
    parser.add_argument("--out", help="folder for masks and probability maps")
    parser.add_argument("--show-dir", help="folder for pictures with ringed targets")
    parser.add_argument("--tta", action="store_true", help="average over flipped views")
    parser.add_argument("--record", help="file for the result record (default: beside the log)")
    parser.add_argument("--speed", action="store_true", help="also time the model, for the record")
    parser.add_argument("--name", help="the method's name in the record (default: the config's)")


def run(options: argparse.Namespace) -> int:
    from mmengine.dist import is_main_process

    from mmseg_istd.apis.testing import evaluate

    evaluation = evaluate(
        config_from(options),
        options.checkpoint,
        split=options.split,
        tta=options.tta,
        out_dir=options.out,
        show_dir=options.show_dir,
        record_path=options.record,
        name=options.name,
    )
    if is_main_process():
        print_scores(evaluation.scores, evaluation.intervals)
        print(f"Result record: {evaluation.record_path}")
        if options.speed:
            return speed.report([evaluation.record_path], [options.checkpoint], device=None)
    return 0
