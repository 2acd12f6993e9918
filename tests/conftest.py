import os
import random
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from hypothesis import settings
from mmengine.registry import init_default_scope

import mmseg_istd.plugin  # noqa: F401
from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.training import train
from mmseg_istd.io.files import resolve_data_path
from tests.helpers import SYNTHETIC_CONFIG, tiny_run_options

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def quick_runner_start():
    """Pretty-printing its config and probing the compilers take longer than a tiny run trains."""
    with (
        mock.patch("yapf.yapflib.yapf_api.FormatCode", lambda text, **_: (text, False)),
        mock.patch("mmengine.runner.runner.collect_env", dict),
    ):
        yield


@pytest.fixture(autouse=True)
def seeded_in_mmseg_scope():
    init_default_scope("mmseg")
    random.seed(0)
    np.random.seed(0)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def data_root():
    """The folder of the public data sets; tests that need it are skipped without it."""
    if not resolve_data_path("data/SIRST").is_dir():
        assert not os.environ.get("MMSEG_ISTD_DATA"), "MMSEG_ISTD_DATA holds no SIRST folder"
        pytest.skip("the public data sets are absent; set MMSEG_ISTD_DATA")
    return resolve_data_path("data")


@pytest.fixture(scope="session")
def scenes_dir(tmp_path_factory):
    return tmp_path_factory.mktemp("scenes")


@pytest.fixture
def tiny_config(scenes_dir, tmp_path):
    """Make the synthetic config, cut down to a few seconds, with further options."""

    def make(options=None, work_dir=tmp_path / "run"):
        options = {**tiny_run_options(scenes_dir), **(options or {})}
        return load_config(SYNTHETIC_CONFIG, options, work_dir=work_dir)

    return make


@pytest.fixture(scope="session")
def trained_run(scenes_dir, tmp_path_factory) -> Path:
    """The work directory of a tiny model that has learnt to find generated targets."""
    options = {
        **tiny_run_options(scenes_dir),
        "train_cfg.max_iters": 200,
        "train_cfg.val_interval": 100,
        "train_dataloader.batch_size": 8,
        "optim_wrapper.optimizer.lr": 0.02,
        "default_hooks.checkpoint.interval": 100,
        "custom_hooks.0.interval": 100,
    }
    return train(load_config(SYNTHETIC_CONFIG, options, work_dir=tmp_path_factory.mktemp("run")))
