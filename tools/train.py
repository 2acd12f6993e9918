#!/usr/bin/env python
"""The same as ``mmseg-istd train``."""

import sys

from mmseg_istd.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
