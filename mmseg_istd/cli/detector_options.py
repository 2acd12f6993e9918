"""Options shared by the commands that run a detector."""

import argparse


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="mmseg-istd://default",
        help="default, sirst, irstd1k or nudt; a checkpoint or its work directory; or an export",
    )


def add_detector(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--min-area", type=int, default=1, help="drop targets of fewer pixels")
    parser.add_argument("--device", help="cpu or cuda (default: the GPU if there is one)")
