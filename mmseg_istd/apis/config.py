"""Loading a config and building its runner, for training and testing alike."""

import copy
import functools
import os
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.device import get_device
from mmengine.runner import Runner
from mmseg.registry import RUNNERS

import mmseg_istd.plugin  # noqa: F401
from mmseg_istd.allocator import reuse_freed_memory
from mmseg_istd.engine.distributed import join_cpu_processes
from mmseg_istd.errors import MissingInputError
from mmseg_istd.io.files import PathLike, configs_dir

CONFIGS_VARIABLE = "MMSEG_ISTD_CONFIGS"
# The runner saves a config with sorted keys, but weights depend on the order within these.
_ORDERED_SETTINGS = (
    "model.modalities",
    "model.scene_pipeline",
    *(f"{subset}_dataloader.dataset.modalities" for subset in ("train", "val", "test")),
)


def load_config(
    path: PathLike,
    options: dict[str, Any] | None = None,
    *,
    work_dir: PathLike | None = None,
    launcher: str = "none",
) -> Config:
    """Read a config file and apply the command line's settings.

    A path that does not exist is looked up among the shipped configs. A config anywhere can
    inherit from those as ``_base_ = '{{$MMSEG_ISTD_CONFIGS:}}/wt_hmff/<name>.py'``.
    """
    os.environ.setdefault(CONFIGS_VARIABLE, configs_dir().as_posix())
    candidates = Path(path), configs_dir() / path, configs_dir().parent / path
    file = next((candidate for candidate in candidates if candidate.is_file()), None)
    if file is None:
        raise MissingInputError(f"there is no config {path}, here or in {configs_dir()}")
    config = Config.fromfile(file)
    _restore_key_order(config)
    config.merge_from_dict(options or {})
    config.launcher = launcher
    config.work_dir = str(work_dir or config.get("work_dir") or Path("work_dirs", file.stem))
    return config


def build_runner(config: Config) -> Runner:
    reuse_freed_memory()
    if ordered := _ordered_settings(config):
        config = copy.deepcopy(config)
        config.key_order = {path: list(setting) for path, setting in ordered.items()}
    if config.get("launcher", "none") != "none" and get_device() == "cpu":
        config = copy.deepcopy(config)
        join_cpu_processes(config)
    return RUNNERS.build(config) if "runner_type" in config else Runner.from_cfg(config)


def _ordered_settings(config: Config) -> dict[str, dict]:
    """Those of ``_ORDERED_SETTINGS`` that the config has."""
    found: dict[str, Any] = {
        path: functools.reduce(lambda part, key: part.get(key) or {}, path.split("."), config)
        for path in _ORDERED_SETTINGS
    }
    return {path: setting for path, setting in found.items() if setting}


def _restore_key_order(config: Config) -> None:
    order = config.pop("key_order", {})
    for path, setting in _ordered_settings(config).items():
        keys = [key for key in (*order.get(path, ()), *setting) if key in setting]
        for key in dict.fromkeys(keys):
            setting[key] = setting.pop(key)
