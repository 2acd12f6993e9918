"""Check or split an infrared data set, or fetch SIRST."""

import argparse
import statistics
import sys


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    check = actions.add_parser("check", help="count frames and targets, and name every fault")
    check.set_defaults(action=_check)
    split = actions.add_parser("split", help="write seeded train, val and test lists")
    split.set_defaults(action=_split)
    for action in (check, split):
        action.add_argument("root", help="folder that holds images/ and masks/")
    split.add_argument("--ratios", nargs=3, type=float, default=(6, 2, 2), help="default: 6 2 2")
    split.add_argument("--seed", type=int, default=0, help="default: 0")
    split.add_argument("--by-folder", action="store_true", help="keep each subfolder together")
    sirst = actions.add_parser("sirst", help="download or unpack SIRST")
    sirst.set_defaults(action=_sirst)
    sirst.add_argument("root", nargs="?", default="data/SIRST", help="default: data/SIRST")
    sirst.add_argument("--source", help="a clone or a mirror of the authors' repository")


def run(options: argparse.Namespace) -> int:
    return options.action(options)


def _check(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.data.checking import check_data

    report = check_data(options.root)
    areas = report.target_areas
    print(f"Usable frames: {len(report.fingerprints)}; frame sizes: {len(report.sizes)}")
    print(f"Targets: {len(areas)}")
    if areas:
        print(f"Pixels a target: {min(areas)} to {max(areas)}, median {statistics.median(areas):g}")
    print("Splits:", ", ".join(f"{name} {n}" for name, n in report.splits.items()) or "none")
    for note in report.notes:
        print(note)
    for error in report.errors:
        print(f"error: {error}", file=sys.stderr)
    return 1 if report.errors else 0


def _split(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.data.splitting import split_data

    lists = split_data(options.root, options.ratios, seed=options.seed, by_folder=options.by_folder)
    for split, names in lists.items():
        print(f"{split}.txt: {len(names)} frames")
    return 0


def _sirst(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.data.sirst import REPOSITORY, fetch_sirst

    root = fetch_sirst(options.root, options.source or REPOSITORY)
    print(f"SIRST is in {root}. Its authors ask that you cite Dai et al., WACV 2021.")
    return _check(options)
