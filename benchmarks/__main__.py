"""Time each feature beside its baseline, on generated inputs, and print a Markdown table."""

import argparse
import tempfile
from pathlib import Path

import torch

from benchmarks.harness import race
from benchmarks.suites import SUITES
from mmseg_istd.engine.provenance import describe_code, describe_hardware


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SUITES, default=SUITES, help="suites to run")
    parser.add_argument(
        "--peer",
        action="append",
        default=[],
        metavar="MODULE:CALLABLE",
        help="also time the nn.Module that this returns; it is called with one image batch",
    )
    parser.add_argument("--rounds", type=int, default=7, help="turns for each contender")
    options = parser.parse_args()
    options.device = "cuda" if torch.cuda.is_available() else "cpu"

    print(describe_hardware() | describe_code(), end="\n\n")
    print("| Case | Contender | ms | Time over the first | Peak MB |\n|---|---|--:|--:|--:|")
    for name in options.only:
        with tempfile.TemporaryDirectory() as folder:
            for title, contenders in SUITES[name](options, Path(folder)):
                timings = race(contenders, options.rounds)
                first = next(iter(timings.values())).seconds
                for contender, timing in timings.items():
                    figures = f"{1e3 * timing.seconds:.1f} | {timing.seconds / first:.2f}"
                    print(
                        f"| {title} | {contender} | {figures} | {timing.peak_mb:.0f} |", flush=True
                    )
                    title = ""


if __name__ == "__main__":
    main()
