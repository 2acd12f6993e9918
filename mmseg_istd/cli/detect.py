"""Find targets in image files."""

import argparse
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="image files or folders")
    parser.add_argument("--out", required=True, help="folder for the results")
    parser.add_argument("--model", required=True, help="a checkpoint or its work directory")
    parser.add_argument("--threshold", type=float, default=0.5, help="default: 0.5")
    parser.add_argument("--no-overlays", action="store_true", help="draw no pictures")
    parser.add_argument("--device", help="cpu or cuda (default: the GPU if there is one)")


def run(options: argparse.Namespace) -> int:
    from rich.progress import track

    from mmseg_istd.apis.detect_files import detect_files, name_frames
    from mmseg_istd.apis.detector import Detector

    frames = name_frames(options.inputs, options.out)
    detector = Detector(options.model, threshold=options.threshold, device=options.device)
    outcomes = detect_files(detector, frames, options.out, overlays=not options.no_overlays)
    targets = failures = 0
    for outcome in track(outcomes, "Detecting", len(frames), disable=not sys.stdout.isatty()):
        if isinstance(outcome, Exception):
            failures += 1
            print(f"error: {outcome}", file=sys.stderr)
        else:
            targets += outcome
    print(f"{targets} targets in {len(frames) - failures} frames; results are in {options.out}")
    return 1 if failures else 0
