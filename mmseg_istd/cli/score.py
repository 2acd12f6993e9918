"""Score a folder of any method's masks or probability maps."""

import argparse

from mmseg_istd.cli.tables import print_scores


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="folder of images or .npy files, named as the frames")
    parser.add_argument("masks", help="folder of ground-truth masks")
    parser.add_argument("--split", help="list of the frames to score (default: every mask)")
    parser.add_argument("--threshold", type=float, default=0.5, help="default: 0.5")
    parser.add_argument("--json", action="store_true", help="print the figures and curves as JSON")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.scoring import count_folder
    from mmseg_istd.evaluation.scores import compute_curves, compute_scores
    from mmseg_istd.io.records import to_json

    frames = count_folder(
        options.predictions, options.masks, split=options.split, threshold=options.threshold
    )
    if options.json:
        print(to_json({**compute_scores(frames), "curves": compute_curves(frames)}))
    else:
        print_scores(compute_scores(frames))
    return 0
