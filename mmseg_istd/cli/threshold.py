"""Find the threshold that meets a false-alarm budget on your validation frames."""

import argparse

from mmseg_istd.cli.detector_options import add_detector
from mmseg_istd.cli.tables import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("root", help="folder that holds images/ and masks/")
    parser.add_argument("--max-fa", type=float, required=True, help="false pixels a million")
    add_detector(parser)


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.detector import Detector
    from mmseg_istd.apis.thresholds import pick_threshold, validation_frames

    detector = Detector(options.model, min_area=options.min_area, device=options.device)
    point = pick_threshold(detector, validation_frames(options.root, detector), options.max_fa)
    print_scores({name: point.scores[name] for name in ("Pd", "Fa", "IoU", "nIoU")})
    print(f"On {point.frames} frames. Detect with --threshold {point.threshold}")
    return 0
