"""The contract of configs/mixing, and the page about them."""

import math
import re
import shutil
from pathlib import Path

import pytest
import torch
from mmengine.hooks import Hook
from safetensors.torch import load_file

from mmseg_istd import Detector
from mmseg_istd.apis.testing import evaluate
from mmseg_istd.apis.training import train
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import resolve_checkpoint
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import configs_dir
from mmseg_istd.io.images import write_image
from mmseg_istd.models import HMFFNeck, WTConv2d, WTResNet
from mmseg_istd.models.feature_maps import take_over
from tests.helpers import REPOSITORY
from tests.plugin.needs import HAS_GPU, HAS_OPS
from tests.plugin.processes import dumped
from tests.plugin.shortening import shortened

CONFIGS = sorted(
    path for path in configs_dir().glob("mixing/**/*.py") if "_base_" not in path.parts
)
# A word of a config's name, the op that it needs, and whether this machine can run that.
OPS = [
    ("dcn", "modulated_deform_conv2d", HAS_OPS),
    ("mmsyncbn", "sync_bn", HAS_OPS),
    ("carafe", "carafe", HAS_OPS and HAS_GPU),
    ("focal", "sigmoid_focal_loss", HAS_OPS and HAS_GPU),
]
# Made by the authors' layer (BGU-CS-VIL/WTConv, commit 4a84da2): for each case, its state dict with
# random learned weights, a random input, and its output.
AUTHORS_CASES = Path(__file__).with_name("wtconv_authors.safetensors")


class GradientWatch(Hook):
    """Collect the parameters that no step has given a gradient other than zero."""

    def before_train(self, runner):
        self.unreached = set()
        for name, parameter in runner.model.named_parameters():
            if parameter.requires_grad:
                self.unreached.add(name)
                parameter.register_hook(lambda gradient, name=name: self._see(name, gradient))

    def _see(self, name, gradient):
        assert gradient.isfinite().all(), name
        if gradient.any():
            self.unreached.discard(name)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:For binary segmentation")
@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_config_trains_and_scores_or_names_its_missing_op(path, scenes_dir, tmp_path):
    config = shortened(path, scenes_dir, tmp_path)
    if missing := [op for word, op, runs in OPS if word in path.stem and not runs]:
        with pytest.raises(InputError, match=rf"\({missing[0]}\) is unavailable") as refusal:
            train(config)
        assert ("pip install" in str(refusal.value)) != HAS_OPS
        return
    watch = GradientWatch()
    scores = evaluate(config, train(config, hooks=[watch])).scores
    assert watch.unreached == set()
    expected = {
        "ISTDMetric": ("IoU", "nIoU", "Pd", "Fa"),
        "IoUMetric": ("mIoU",),
        "LandCoverMetric": ("OA",),
    }[config.test_evaluator.type]
    assert all(math.isfinite(scores[name]) for name in expected)


def test_stock_parts_get_the_default_layout_and_ours_skip_the_copy():
    maps = WTResNet(1, 4, (4, 6), 1)(torch.randn(2, 1, 9, 12))
    for outputs in (maps, HMFFNeck([4, 4, 6])(maps)):
        assert isinstance(outputs, tuple)
        stock = [*outputs, outputs[-1], *outputs[:2], *list(outputs), *reversed(outputs)]
        assert all(map(torch.Tensor.is_contiguous, stock))
        assert not any(map(torch.Tensor.is_contiguous, take_over(outputs)))
        assert all(map(torch.equal, outputs, take_over(outputs)))


def authors_case(name):
    tensors = load_file(AUTHORS_CASES)
    state = {key.partition("/")[2]: tensors[key] for key in tensors if key.startswith(f"{name}/")}
    return state, state.pop("input"), state.pop("output")


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("defaults", dict(wt_levels=1, wt_type="db1")),
        ("db4", dict(wt_levels=3, wt_type="db4")),
        ("strided", dict(kernel_size=3, stride=2, bias=False, wt_levels=2, wt_type="bior2.2")),
    ],
)
def test_the_authors_weights_give_the_authors_output(name, settings):
    state, x, expected = authors_case(name)
    layer = WTConv2d(4, 4, **settings)
    layer.load_state_dict(state)
    torch.testing.assert_close(layer(x), expected)
    with pytest.raises(InputError, match="another wavelet than 'sym4'"):
        WTConv2d(4, 4, **{**settings, "wt_type": "sym4"}).load_state_dict(state)


@pytest.mark.filterwarnings("ignore:For binary segmentation")
def test_the_snippets_of_the_mixing_page_run(tiny_config, trained_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dumped(tiny_config(), tmp_path).rename("my_config.py")
    shutil.copy(resolve_checkpoint(trained_run), "my_model.pth")
    write_image("frame.png", generate_scene((0, 1, 0), (96, 128)).frame)
    torch.save(authors_case("defaults")[0], "authors_layer.pth")

    page = (REPOSITORY / "docs/mixing.md").read_text(encoding="utf-8")
    names = {}
    for snippet in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(snippet, names)
    assert names["mask"].any()
    assert (names["mask"].numpy() == Detector("my_model.pth")("frame.png").mask).all()
