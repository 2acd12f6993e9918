"""Choose a classical detector's threshold on validation frames."""

import argparse

from mmseg_istd.cli.runner_options import add_config_arguments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config_arguments(parser)
    parser.add_argument("--out", required=True, help="the .safetensors file to write")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.calibration import calibrate
    from mmseg_istd.apis.config import load_config

    choice = calibrate(load_config(options.config, options.cfg_options), options.out)
    print("Rule {rule}, level {level:.4g}: validation IoU {score:.2f}".format(**choice))
    return 0
