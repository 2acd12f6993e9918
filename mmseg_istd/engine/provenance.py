"""What a checkpoint or a result came from: code, hardware and data."""

import os
import platform
import shutil
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from mmengine.dist import get_world_size

from mmseg_istd import __version__
from mmseg_istd.io.files import PACKAGE_DIR


def describe_code() -> dict[str, Any]:
    """Return versions and, when run from a clone, its commit; ``-dirty`` marks local changes."""
    commit = None
    if (PACKAGE_DIR.parent / ".git").exists() and shutil.which("git"):
        command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        done = subprocess.run(command, cwd=PACKAGE_DIR, capture_output=True, text=True)
        commit = done.stdout.strip() or None
    return {"mmseg_istd": __version__, "commit": commit, "torch": str(torch.__version__)}


def describe_hardware() -> dict[str, Any]:
    return {
        "cpu": _cpu_name(),
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": os.cpu_count(),
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
        "processes": get_world_size(),
    }


def describe_data(dataset: Any, role: str) -> list[dict[str, Any]]:
    """Describe a data set, or those inside one of MMEngine's wrappers.

    A data set takes part by having ``describe()``. Its ``samples``, if any, map names to
    fingerprints, which are equal exactly where two sets share a sample.
    """
    return [
        {"role": role, **part.describe()}
        if hasattr(part, "describe")
        else {"role": role, "dataset": type(part).__name__}
        for part in unwrap_dataset(dataset)
    ]


def unwrap_dataset(dataset: Any) -> list[Any]:
    """Return the data sets inside MMEngine's wrappers, or else the data set itself."""
    if hasattr(dataset, "describe"):
        return [dataset]
    parts: Iterable[Any] = getattr(dataset, "datasets", ())
    parts = [dataset.dataset] if hasattr(dataset, "dataset") else parts
    return [inner for part in parts for inner in unwrap_dataset(part)] or [dataset]


def _cpu_name() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
