"""Registers every part with MMSeg: ``custom_imports = dict(imports=['mmseg_istd.plugin'])``."""

from mmseg_istd.stack import require_mmseg

require_mmseg()

from mmseg_istd import datasets, engine, evaluation, models  # noqa: E402

__all__ = ["datasets", "engine", "evaluation", "models"]
