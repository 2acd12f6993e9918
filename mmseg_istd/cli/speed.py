"""Time the models of result records, and add that to the records."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("records", nargs="+", help="record files, written by test")
    parser.add_argument(
        "--models",
        nargs="+",
        default=(),
        help="checkpoints or work directories, for models other than the released ones",
    )
    parser.add_argument("--device", help="cpu or cuda (default: the GPU if there is one)")


def run(options: argparse.Namespace) -> int:
    return report(options.records, options.models, options.device)


def report(records: list, models: list, device: str | None) -> int:
    from mmseg_istd.apis.speed import add_speeds

    status = 0
    for path, outcome in add_speeds(records, models, device):
        if isinstance(outcome, Exception):
            status = 1
            print(f"error: {path}: {outcome}", file=sys.stderr)
        else:
            print(f"{path}: {outcome:.1f} ms")
    return status
