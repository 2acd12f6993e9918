"""Timings of each feature beside its baseline. Run: python -m benchmarks --help"""

import warnings

import mmseg_istd.plugin  # noqa: F401

warnings.filterwarnings("ignore", "Multi-processing start method")
