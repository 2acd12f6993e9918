"""The options that ``train`` and ``test`` share, spelled as in MMSeg's tools."""

import argparse
import os
from typing import Any

from mmseg_istd.errors import InputError


class _ConfigOptions(argparse.Action):
    """MMEngine's ``DictAction``, imported only when it is used, since that imports torch."""

    def __call__(self, *arguments: Any, **keywords: Any) -> None:
        from mmengine.config import DictAction

        parser, _, values, *_ = arguments
        if malformed := [value for value in values if "=" not in value]:
            parser.error(f"--cfg-options takes KEY=VALUE, got {malformed[0]!r}")
        DictAction(self.option_strings, self.dest)(*arguments, **keywords)


def add_config_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="a config file, or its path among the shipped configs")
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action=_ConfigOptions,
        default={},
        metavar="KEY=VALUE",
        help="override settings, as in train_dataloader.batch_size=4",
    )


def add_runner_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--work-dir", help="folder for logs and checkpoints")
    parser.add_argument(
        "--launcher",
        choices=("none", "pytorch", "slurm", "mpi"),
        default="none",
        help="job launcher",
    )
    parser.add_argument("--local-rank", "--local_rank", default="0", help=argparse.SUPPRESS)


def config_from(options: argparse.Namespace) -> Any:
    from mmseg_istd.apis.config import load_config

    if options.launcher == "pytorch" and "RANK" not in os.environ:
        raise InputError(
            "--launcher pytorch needs torchrun to start the processes; use tools/dist_train.sh or "
            "tools/dist_test.sh"
        )
    os.environ.setdefault("LOCAL_RANK", options.local_rank)
    return load_config(
        options.config, options.cfg_options, work_dir=options.work_dir, launcher=options.launcher
    )
