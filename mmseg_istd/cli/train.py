"""Train a model from a config."""

import argparse
from pathlib import Path

from mmseg_istd.cli.runner_options import add_runner_arguments, config_from
from mmseg_istd.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_runner_arguments(parser)
    parser.add_argument(
        "--resume",
        action="store_true",
        help="continue from the work directory's last checkpoint",
    )
    parser.add_argument("--amp", action="store_true", help="use mixed precision")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.training import train

    config = config_from(options)
    resume: bool | Path = options.resume
    if resume and options.cfg_options.get("load_from"):
        resume = _resume_point(Path(config.load_from), Path(config.work_dir))
    train(config, resume=resume, amp=options.amp)
    return 0


def _resume_point(load_from: Path, work_dir: Path) -> Path:
    """Tell MMSeg's way to name a checkpoint from a fine-tuning command that is run again."""
    from mmseg_istd.engine.checkpoints import last_checkpoint, periodic_checkpoints

    if load_from.resolve() in periodic_checkpoints(work_dir.resolve()):
        return load_from
    if last := last_checkpoint(work_dir):
        return last
    raise InputError(
        f"{work_dir} has nothing to resume. To start from the weights of {load_from}, leave out "
        "--resume; to continue its run, give its folder as --work-dir"
    )
