"""MMSeg's unmodified scripts on our configs, on this stack and across the two."""

import json
import os
import sys
from pathlib import Path

import mmseg
import pytest

from mmseg_istd.apis.testing import evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.engine.checkpoints import last_checkpoint, read_checkpoint, resolve_checkpoint
from tests.plugin.processes import dumped, run
from tests.scene_helpers import scene_config

pytestmark = pytest.mark.slow

TOOLS = Path(mmseg.__file__).parent / ".mim/tools"
OTHER_PYTHON = os.environ.get("MMSEG_ISTD_OTHER_PYTHON")

UNTOUCHED_BY_IMPORT = """
import os, torch, mmseg.apis, mmseg.registry, mmengine.registry
from mmengine.runner import CheckpointLoader
mmseg.utils.register_all_modules()

def names():
    found = {("scheme", key): value for key, value in CheckpointLoader._schemes.items()}
    for module in (mmengine.registry, mmseg.registry):
        for title, registry in vars(module).items():
            if isinstance(registry, mmengine.Registry):
                found |= {(module, title, key): part for key, part in registry.module_dict.items()}
    return found

def settings():
    scope = mmengine.DefaultScope.get_current_instance().scope_name
    return scope, dict(os.environ), torch.get_num_threads(), torch.load, torch.get_default_dtype()

def output():
    torch.manual_seed(0)
    backbone = mmseg.registry.MODELS.build(dict(type="ResNet", depth=18, base_channels=8))
    backbone.init_weights()
    return backbone(torch.randn(2, 3, 64, 64))[-1]

old_output, old_names, old_settings = output(), names(), settings()
random_state = torch.get_rng_state()
import mmseg_istd.plugin
assert torch.get_rng_state().equal(random_state) and settings() == old_settings
assert names().items() > old_names.items()
added = {key[-1] for key in names().keys() - old_names.keys()}
assert not added & {key[-1] for key in old_names}, "a new name hides one of a parent registry"
assert output().equal(old_output) and output().stride() == old_output.stride()
"""


@pytest.fixture(params=["infrared", "multimodal"])
def config(request, tiny_config, tmp_path):
    if request.param == "infrared":
        return tiny_config()
    return scene_config(tmp_path / "run", 6, **{"default_hooks.checkpoint.interval": 2})


def stock_scores(python, config, checkpoint, folder, *options):
    arguments = dumped(config, folder), checkpoint, "--work-dir", folder / "stock", *options
    run(python, TOOLS / "test.py", *arguments, cwd=folder)
    (log,) = folder.glob("stock/*/*.json")
    return json.loads(log.read_text())


def assert_same_scores(actual, expected):
    actual = {name: actual[name] for name in expected}
    assert actual == pytest.approx(expected, rel=1e-4, nan_ok=True)


def test_the_stock_scripts_train_resume_and_test(config, tmp_path):
    command = sys.executable, TOOLS / "train.py", dumped(config, tmp_path)
    run(*command, cwd=tmp_path)
    longer = "--cfg-options", "train_cfg.max_iters=8", "log_level=INFO"
    assert "resumed epoch: 0, iter: 6" in run(*command, "--resume", *longer, cwd=tmp_path)
    checkpoint = last_checkpoint(config.work_dir)
    assert checkpoint.name == "iter_8.pth"
    scores = stock_scores(sys.executable, config, checkpoint, tmp_path)
    assert_same_scores(scores, evaluate(config, checkpoint).scores)


def test_the_stock_script_averages_views_and_saves_them(tiny_config, trained_run, tmp_path):
    config, checkpoint = tiny_config(), resolve_checkpoint(trained_run)
    folders = [f"default_hooks.output.{name}={name}" for name in ("out_dir", "show_dir")]
    options = "--tta", "--cfg-options", *folders
    scores = stock_scores(sys.executable, config, checkpoint, tmp_path, *options)
    assert_same_scores(scores, evaluate(config, checkpoint, tta=True).scores)
    for folder in ("out_dir/masks", "show_dir"):
        assert len(list((tmp_path / folder).iterdir())) == 7


@pytest.mark.skipif(not OTHER_PYTHON, reason="`make test-openmmlab` provides the other stack")
def test_a_run_moves_to_the_other_stack_and_back(config, tmp_path):
    version = run(OTHER_PYTHON, "-c", "import mmseg; print(mmseg.__version__)", cwd=tmp_path)
    assert version.split()[-1] != mmseg.__version__
    here = read_checkpoint(last_checkpoint(train(config)))
    config.train_cfg.max_iters = 8
    run(OTHER_PYTHON, TOOLS / "train.py", dumped(config, tmp_path), "--resume", cwd=tmp_path)
    there = read_checkpoint(last_checkpoint(config.work_dir))
    assert here["meta"]["mmengine_version"] != there["meta"]["mmengine_version"]

    config.train_cfg.max_iters = 10
    checkpoint = last_checkpoint(train(config, resume=True))
    assert not list(Path(config.work_dir).glob("before_*")), "a stack started afresh"
    assert read_checkpoint(checkpoint)["optimizer"]["state"][0]["step"] == 10
    scores = stock_scores(OTHER_PYTHON, config, checkpoint, tmp_path)
    assert_same_scores(scores, evaluate(config, checkpoint).scores)


def test_importing_the_plugin_changes_nothing_for_other_models(tmp_path):
    run(sys.executable, "-c", UNTOUCHED_BY_IMPORT, cwd=tmp_path)
