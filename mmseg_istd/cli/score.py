"""Score a folder of any method's masks or probability maps."""

import argparse
import sys
from pathlib import Path
from typing import Any

from mmseg_istd.cli.tables import print_scores
from mmseg_istd.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("predictions", help="folder of images or .npy files, named as the frames")
    parser.add_argument("masks", help="folder of ground-truth masks")
    parser.add_argument("--split", help="list of the frames to score (default: every mask)")
    parser.add_argument("--threshold", type=float, default=0.5, help="default: 0.5")
    parser.add_argument("--size", type=int, help="resize masks to square predictions, such as 256")
    parser.add_argument("--json", action="store_true", help="print the figures and curves as JSON")

    entry = parser.add_argument_group("entering a method in the leaderboard")
    entry.add_argument("--record", metavar="FILE", help="write a result record")
    entry.add_argument("--name", help="the method's name (default: the record's file name)")
    entry.add_argument("--images", help="folder of the frames (default: beside the masks)")
    sources: dict[str, Any] = {"nargs": "+", "action": "extend", "metavar": "LIST_OR_FOLDER"}
    training = entry.add_mutually_exclusive_group()
    training.add_argument("--trained-on", **sources, help="all frames that it learnt from")
    training.add_argument(
        "--untrained", action="store_const", const=[], dest="trained_on", help="it learns nothing"
    )
    entry.add_argument("--validated-on", **sources, help="frames that chose its checkpoint")
    entry.add_argument("--selection", help="how its checkpoint was chosen, in words")
    entry.add_argument("--parameters", type=int, help="its number of weights")
    entry.add_argument("--gflops", type=float, help="twice its multiply-adds at 512², in billions")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.scoring import Method, count_folder, record_folder
    from mmseg_istd.evaluation.scores import compute_curves, compute_scores
    from mmseg_istd.io.records import to_json, write_record

    folders = options.predictions, options.masks
    settings = dict(split=options.split, threshold=options.threshold)
    stated = options.name, options.selection, options.parameters, options.gflops
    if not options.record and any(value is not None for value in stated):
        raise InputError("--name, --selection, --parameters and --gflops need --record FILE")
    if options.record or options.size or options.trained_on or options.validated_on:
        method = Method(
            options.name or Path(options.record or options.predictions).stem,
            options.trained_on,
            options.validated_on or (),
            options.selection,
            options.parameters,
            options.gflops,
        )
        record = record_folder(
            *folders, method, images=options.images, size=options.size, **settings
        )
        scores, curves = record["scores"], record["curves"]
    else:
        frames = count_folder(*folders, **settings)
        scores, curves = compute_scores(frames), compute_curves(frames)
    if options.record:
        write_record(options.record, record)
    if options.json:
        print(to_json({**scores, "curves": curves}))
    else:
        print_scores(scores, record["intervals"] if options.record else None)
    if options.record:
        note = f"Result record: {options.record} (protocol {record['protocol']})"
        print(note, file=sys.stderr if options.json else sys.stdout)
    return 0
