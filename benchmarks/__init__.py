"""Timings of each feature beside its baseline. Run: python -m benchmarks --help"""
