"""Train a model from a config."""

import argparse
from pathlib import Path

from mmseg_istd.cli.runner_options import add_runner_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument(
        "--resume",
        action="store_true",
        help="continue from the last checkpoint, or from --cfg-options load_from=FILE",
    )
    parser.add_argument("--amp", action="store_true", help="use mixed precision")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.training import train

    chosen = options.cfg_options.get("load_from")
    resume = Path(chosen) if options.resume and chosen else options.resume
    train(config_from(options), resume=resume, amp=options.amp)
    return 0
