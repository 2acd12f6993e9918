"""Failures that the user can mend. The command line prints them without a traceback."""

import importlib
from types import ModuleType


class ISTDError(Exception):
    """Base of the errors below."""


class InputError(ISTDError, ValueError):
    """A file, array or setting cannot be used. The message names it and the cause."""


class MissingInputError(ISTDError, FileNotFoundError):
    """A file or folder is absent. The message says where it was looked for."""


class DivergenceError(ISTDError, FloatingPointError):
    """The training loss is no longer finite."""


def require_threshold(threshold: float) -> None:
    if not 0 < threshold < 1:
        raise InputError(f"threshold must be a probability between 0 and 1, got {threshold}")


def import_optional(module: str, purpose: str) -> ModuleType:
    """Import a package that only some features need, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ISTDError(f"{purpose} need {module}: pip install {module}") from error
