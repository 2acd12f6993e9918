"""Map the land cover of a whole multimodal scene."""

import argparse
import re

from mmseg_istd.cli.runner_options import add_runner_arguments, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument("checkpoint", help="a checkpoint, or a work directory for its best one")
    parser.add_argument("--out", required=True, help="folder for the maps")
    parser.add_argument(
        "--scene",
        nargs="+",
        type=_modality,
        metavar="NAME=FILE",
        help="each modality's raster, or NAME=FILE.mat:VARIABLE (default: the config's test scene)",
    )
    parser.add_argument("--stages", action="store_true", help="also draw the pipeline's stages")
    parser.add_argument("--device", default="cpu", help="cpu (default) or cuda")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.classification import classify_scene

    written = classify_scene(
        config_from(options),
        options.checkpoint,
        options.out,
        sources=dict(options.scene) if options.scene else None,
        stages=options.stages,
        device=options.device,
    )
    print("Wrote", *written, sep="\n  ")
    return 0


def _modality(text: str) -> tuple[str, dict[str, str | None]]:
    match = re.fullmatch(r"([^=]+)=(.+?)(?:(?<=\.mat):(\w+))?", text, re.IGNORECASE)
    if match is None:
        raise argparse.ArgumentTypeError(f"expected NAME=FILE, got {text!r}")
    return match[1], {"path": match[2], "variable": match[3]}
