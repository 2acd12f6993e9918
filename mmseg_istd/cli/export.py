"""Export a detector to ONNX or safetensors."""

import argparse

from mmseg_istd.cli.detector_options import add_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model(parser)
    parser.add_argument("--out", required=True, help="a file ending in .onnx or .safetensors")
    parser.add_argument("--half", action="store_true", help="store safetensors as float16")


def run(options: argparse.Namespace) -> int:
    from mmseg_istd.apis.export import export_detector

    difference = export_detector(options.model, options.out, half=options.half)
    print(f"Wrote {options.out}; on three sizes it is within {difference:.1e} of the original")
    return 0
