"""The backbone, neck and head, composed by MMSeg's EncoderDecoder."""

import copy

import pytest
import torch
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.plain import PLAIN_OPTIONS
from mmseg_istd.apis.config import load_config
from mmseg_istd.errors import InputError
from mmseg_istd.io.files import configs_dir
from mmseg_istd.models import HMFF, HMFFNeck, ISTDHead, WTConv2d, WTResNet, optimize_for_inference
from tests.helpers import PAPER_CONFIG, SYNTHETIC_CONFIG, randomize


def build(path, options=None):
    return MODELS.build(load_config(path, options).model)


def count(model, kind):
    return sum(isinstance(module, kind) for module in model.modules())


def batch(channels=1, size=(37, 42)):
    samples = [
        SegDataSample(gt_sem_seg=PixelData(data=(torch.rand(1, *size) < 0.05).long()))
        for _ in range(2)
    ]
    return dict(inputs=list(torch.randn(2, channels, *size)), data_samples=samples)


def losses_of(model, data):
    return model(**model.data_preprocessor(data, training=True), mode="loss")


@pytest.mark.parametrize(
    "path", sorted(configs_dir().glob("wt_hmff/**/*.py")), ids=lambda path: path.stem
)
def test_every_config_trains_all_its_parameters(path):
    model = build(path)
    losses = losses_of(model, batch())
    assert all("loss" in name for name in losses)
    sum(losses.values()).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


def test_paper_model_has_the_papers_size():
    with torch.device("meta"):
        model = build(PAPER_CONFIG)
        with FlopCounterMode(display=False) as counter:
            model(torch.empty(1, 1, 512, 512))
    assert sum(p.numel() for p in model.parameters()) == pytest.approx(4.04e6, rel=0.05)
    assert counter.get_total_flops() == pytest.approx(48.63e9, rel=0.15)
    assert (count(model, WTConv2d), count(model, HMFF)) == (3, 3)


@pytest.mark.parametrize(
    ("variant", "wavelet", "levels", "fusions"),
    [("baseline", None, 0, 0), ("hmff", None, 0, 3)]
    + [(f"{name}-l{levels}", name, levels, 0) for name in ("haar", "db4") for levels in (1, 2, 3)],
)
def test_ablations_are_what_their_names_say(variant, wavelet, levels, fusions):
    model = build(PAPER_CONFIG.parent / f"ablations/wt-hmff_r20-{variant}_1xb4-400e_sirst.py")
    layers = [module for module in model.modules() if isinstance(module, WTConv2d)]
    found = [(layer.transform.wavelet, len(layer.wavelet_convs)) for layer in layers]
    assert found == [(wavelet, levels)] * (3 if wavelet else 0)
    assert count(model, HMFF) == fusions


@pytest.mark.parametrize(
    "path",
    [PAPER_CONFIG, SYNTHETIC_CONFIG, configs_dir() / "wt_hmff/wt-hmff_slim_1xb6-2k_sirst.py"],
    ids=["paper", "lite", "slim"],
)
@pytest.mark.parametrize("size", [(1, 1), (5, 70), (173, 200)])
def test_fast_paths_equal_the_plain_form(path, size):
    model, plain = randomize(build(path)).eval(), build(path, PLAIN_OPTIONS).eval()
    plain.load_state_dict(model.state_dict())
    optimized = optimize_for_inference(copy.deepcopy(model))
    assert count(optimized, nn.BatchNorm2d) == 0
    x = torch.randn(2, 1, *size)
    with torch.no_grad():
        expected = plain(x)
        assert expected.shape == x.shape
        for fast in (model, optimized):
            assert (fast(x) - expected).abs().max() < 1e-4 * expected.abs().max()


def test_norm_and_activation_follow_the_config():
    bricks = dict(norm_cfg=dict(type="GN", num_groups=2), act_cfg=dict(type="GELU"))
    parts = ("backbone", "neck", "decode_head")
    model = build(SYNTHETIC_CONFIG, {f"model.{part}": bricks for part in parts})
    assert count(model, nn.BatchNorm2d | nn.ReLU) == 0
    assert all(count(getattr(model, part), nn.GroupNorm) for part in parts)
    sum(losses_of(model, batch()).values()).backward()


def test_init_cfg_initialises_and_loads(tmp_path):
    constant = dict(type="Constant", layer="Conv2d", val=0.25)
    source = WTResNet(stage_channels=(8, 8), init_cfg=constant)
    neck = HMFFNeck([4, 8], init_cfg=constant)
    for part in (source, neck):
        part.init_weights()
        assert all((m.weight == 0.25).all() for m in part.modules() if isinstance(m, nn.Conv2d))

    torch.save(randomize(source).state_dict(), tmp_path / "backbone.pth")
    pretrained = dict(type="Pretrained", checkpoint=str(tmp_path / "backbone.pth"))
    loaded = WTResNet(stage_channels=(8, 8), init_cfg=pretrained)
    loaded.init_weights()
    torch.testing.assert_close(loaded.state_dict(), source.state_dict())


def test_frozen_stages_do_not_change():
    backbone = WTResNet(stage_channels=(8, 8), frozen_stages=1).train()
    before = copy.deepcopy(backbone.state_dict())
    backbone(torch.randn(2, 1, 16, 16))[-1].sum().backward()
    torch.optim.SGD(backbone.parameters(), lr=1).step()
    changed = {
        name[:8] for name, old in before.items() if not old.equal(backbone.state_dict()[name])
    }
    assert changed == {"levels.2"}


@pytest.mark.parametrize("bands", [1, 2, 5])
def test_any_number_of_bands(bands):
    model = build(SYNTHETIC_CONFIG, {"model.backbone.in_channels": bands})
    assert model.data_preprocessor(batch(bands), training=True)["inputs"].shape[1] == bands
    assert sum(losses_of(model, batch(bands)).values()).isfinite()


def test_wrong_widths_are_named():
    with pytest.raises(InputError, match="in_channels=1 but got 3"):
        WTResNet()(torch.zeros(1, 3, 8, 8))
    with pytest.raises(InputError, match=r"\[4, 8\] but the backbone gives \[4, 6\]"):
        HMFFNeck([4, 8])([torch.zeros(1, 4, 8, 8), torch.zeros(1, 6, 4, 4)])


def test_head_defaults_suit_small_targets():
    head = ISTDHead(4)
    head.init_weights()
    assert (head.threshold, head.out_channels, head.dropout) == (0.5, 1, None)
    assert head([torch.randn(1, 4, 8, 8)]).sigmoid().max() < 0.01


@pytest.mark.parametrize("size", [1, 3, 5])
def test_a_pixel_reaches_as_far_as_the_heads_kernel(size):
    head = ISTDHead(4, channels=32, num_convs=1, kernel_size=size).eval()
    features = torch.randn(1, 4, 9, 9, requires_grad=True)
    head([features])[0, 0, 4, 4].backward()
    assert features.grad.any(1).sum() == size**2


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        (dict(kernel_size=2), "make it odd"),
        (dict(loss_decode=dict(type="CrossEntropyLoss")), "softmax over one channel"),
        (dict(loss_decode=[dict(type="BCELoss"), dict(type="DiceLoss")]), "use SoftIoULoss"),
        (dict(sampler=dict(type="OHEMPixelSampler")), "remove `sampler`"),
        (dict(num_classes=1), "num_classes must be 2"),
        (dict(threshold=50), "between 0 and 1"),
        pytest.param(
            dict(loss_decode=dict(type="FocalLoss")),
            "only on CUDA",
            marks=pytest.mark.skipif(torch.cuda.is_available(), reason="it works on CUDA"),
        ),
    ],
)
def test_head_refuses_what_cannot_work(settings, reason):
    with pytest.raises(InputError, match=reason):
        ISTDHead(4, **settings)
