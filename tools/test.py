#!/usr/bin/env python
"""The same as ``mmseg-istd test``."""

import sys

from mmseg_istd.cli import main

if __name__ == "__main__":
    sys.exit(main(["test", *sys.argv[1:]]))
