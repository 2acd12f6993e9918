"""The ``mmseg-istd`` command. Subcommands import torch only when they run."""

import argparse
import sys
from collections.abc import Sequence

from mmseg_istd import __version__
from mmseg_istd.cli import (
    calibrate,
    classify,
    data,
    demo,
    detect,
    export,
    leaderboard,
    score,
    speed,
    study,
    test,
    threshold,
    train,
)
from mmseg_istd.errors import ISTDError
from mmseg_istd.stack import require_mmseg

_SUBCOMMANDS = (
    demo,
    detect,
    threshold,
    export,
    data,
    train,
    test,
    score,
    speed,
    leaderboard,
    calibrate,
    classify,
    study,
)
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a subcommand and return the exit status."""
    parser = argparse.ArgumentParser(
        prog="mmseg-istd", description="Infrared small target detection for MMSegmentation."
    )
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in _SUBCOMMANDS:
        name = module.__name__.rpartition(".")[2]
        subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(subparser)
        subparser.set_defaults(run=module.run)
    options = parser.parse_args(arguments)
    try:
        require_mmseg()
        return options.run(options)
    except (ISTDError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
