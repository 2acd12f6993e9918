"""Checking, splitting and fetching infrared data sets."""
