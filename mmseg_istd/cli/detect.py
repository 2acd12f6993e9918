"""Find targets in images, stacks and videos."""

import argparse
import sys

from mmseg_istd.cli.detector_options import add_detector


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files or folders")
    parser.add_argument("--out", required=True, help="folder for the results")
    add_detector(parser)
    parser.add_argument("--threshold", type=float, default=0.5, help="default: 0.5")
    parser.add_argument("--no-overlays", action="store_true", help="draw no pictures")
    parser.add_argument("--masks", help="folder of true masks, to colour hits and mistakes")
    parser.add_argument("--probabilities", action="store_true", help="save probability maps")
    parser.add_argument("--surfaces", action="store_true", help="draw 3-D response surfaces")


def run(options: argparse.Namespace) -> int:
    from rich.progress import Progress

    from mmseg_istd.apis.detect_files import detect_files
    from mmseg_istd.apis.detector import Detector
    from mmseg_istd.apis.frame_outputs import FrameOutputs

    outputs = FrameOutputs(
        options.out,
        overlays=not options.no_overlays,
        probabilities=options.probabilities,
        surfaces=options.surfaces,
        truth_dir=options.masks,
    )
    files = outputs.name_files(options.inputs)
    detector = Detector(
        options.model, threshold=options.threshold, min_area=options.min_area, device=options.device
    )
    frames = targets = failures = 0
    with Progress(disable=not sys.stdout.isatty()) as progress:
        task = progress.add_task("Detecting", total=len(files))
        for step in detect_files(detector, files, outputs):
            progress.advance(task, step.share_of_file)
            if step.error is None:
                frames, targets = frames + 1, targets + len(step.targets)
            else:
                failures += 1
                print(f"error: {step.error}", file=sys.stderr)
    print(f"{targets} targets in {frames} frames; results are in {options.out}")
    return 1 if failures else 0
