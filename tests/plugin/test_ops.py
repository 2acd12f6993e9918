"""MMCV's compiled ops inside our parts, against the same maths in plain PyTorch."""

import copy
import sys

import numpy as np
import pytest
import torch
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from torch import nn
from torch.nn import functional as F

from mmseg_istd.errors import InputError
from mmseg_istd.models import HMFF, HMFFNeck, ISTDHead, WTResNet, optimize_for_inference
from mmseg_istd.models.classifiers.patches import PatchEncoder, cut_patches
from mmseg_istd.models.layers import compiled
from tests.helpers import assert_same_values_and_gradients, randomize
from tests.plugin.needs import HAS_GPU, needs_cuda_ops, needs_ops
from tests.scene_helpers import SMALL_BRANCH, scene_of, trained_classifier

DCN = dict(type="DCNv2")
CARAFE = dict(type="carafe", up_kernel=3, compressed_channels=4)


class SampledDeformConv(nn.Module):
    """Zhu et al.'s modulated deformable convolution, by ``grid_sample``."""

    def __init__(self, layer):
        super().__init__()
        self.weight, self.bias, self.conv_offset = layer.weight, layer.bias, layer.conv_offset
        self.stride, self.padding, self.groups = layer.stride[0], layer.padding[0], layer.groups

    def forward(self, x):
        offsets, masks = self.conv_offset(x).split([18, 9], 1)
        rows, columns = (torch.arange(n) * self.stride - self.padding for n in masks.shape[2:])
        out = 0 if self.bias is None else self.bias[:, None, None]
        for tap, (row, column) in enumerate(np.ndindex(3, 3)):
            down = rows[:, None] + row + offsets[:, 2 * tap]
            across = columns + column + offsets[:, 2 * tap + 1]
            grid = torch.stack([(2 * across + 1) / x.shape[3], (2 * down + 1) / x.shape[2]], -1) - 1
            taken = F.grid_sample(x, grid, align_corners=False) * masks[:, [tap]].sigmoid()
            out = out + F.conv2d(
                taken, self.weight[..., row, column, None, None], groups=self.groups
            )
        return out


def deformable_layers(module):
    return {name: part for name, part in module.named_modules() if hasattr(part, "conv_offset")}


def by_sampling(module):
    twin = copy.deepcopy(module)
    for name, layer in deformable_layers(twin).items():
        twin.set_submodule(name, SampledDeformConv(layer))
    return twin


class Finest(nn.Module):
    """Call a part that takes a list of maps, and keep the first map that it returns."""

    def __init__(self, part):
        super().__init__()
        self.part = part

    def forward(self, *maps):
        return self.part(maps[0] if isinstance(self.part, WTResNet) else maps)[0]


def backbone(**settings):
    return Finest(WTResNet(1, 4, (4, 6), 1, wt_levels=1, out_indices=[2], **settings))


PYRAMID = [(2, 4, 9, 12), (2, 6, 5, 6)]
DEFORMABLE_PARTS = {
    "backbone": (lambda: backbone(dcn=DCN), 2, [(2, 1, 17, 20)]),
    "one stage": (lambda: backbone(dcn=DCN, stage_with_dcn=(False, True)), 1, [(2, 1, 17, 20)]),
    "conv_cfg": (lambda: backbone(conv_cfg=DCN), 5, [(2, 1, 17, 20)]),
    "neck": (lambda: Finest(HMFFNeck([4, 6], dcn=DCN)), 1, PYRAMID),
    "head": (lambda: Finest(ISTDHead(4, num_convs=1, conv_cfg=DCN)), 1, PYRAMID[:1]),
    "patches": (lambda: PatchEncoder(2, 3, 5, 4, DCN), 2, [(6, 2 + 3 * 25)]),
}


@needs_ops
@pytest.mark.parametrize("name", DEFORMABLE_PARTS)
def test_deformable_parts_equal_their_equations(name):
    build, layers, shapes = DEFORMABLE_PARTS[name]
    part = randomize(build()).eval()
    assert len(deformable_layers(part)) == layers
    inputs = [torch.randn(shape) for shape in shapes]
    assert_same_values_and_gradients(part, by_sampling(part), *inputs)


@needs_ops
@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=needs_cuda_ops)])
@pytest.mark.parametrize("mixed", [False, True])
def test_zero_offsets_give_a_plain_convolution_on_channels_last(device, mixed):
    (layer,) = deformable_layers(WTResNet(stage_channels=(8,), stage_blocks=1, dcn=DCN)).values()
    x = torch.randn(2, 8, 7, 9).bfloat16().contiguous(memory_format=torch.channels_last)
    # The modulation starts at sigmoid(0).
    expected = F.conv2d(x.float(), layer.weight, padding=1) / 2
    with torch.autocast(device, enabled=mixed):
        actual = layer.to(device)(x.to(device))
    torch.testing.assert_close(actual.cpu(), expected, atol=1e-3, rtol=1e-3)


@needs_ops
def test_a_deformable_model_survives_optimisation_for_inference():
    model, x = randomize(backbone(dcn=DCN)).eval(), torch.randn(1, 1, 17, 20)
    torch.testing.assert_close(optimize_for_inference(copy.deepcopy(model))(x), model(x))


def reassemble(x, masks, kernel, *_):
    """Wang et al.'s CARAFE, for one group and a factor of 2."""
    around = F.interpolate(
        F.unfold(x, kernel, padding=kernel // 2).unflatten(2, x.shape[2:]), None, 2
    )
    return (around.unflatten(1, (-1, kernel**2)) * masks[:, None]).sum(2)


@needs_ops
def test_carafe_gets_contiguous_float32_both_ways(monkeypatch):
    """The kernel needs a GPU, so its plain form stands in and reports what it was given."""
    given = []

    def kernel(x, masks, *settings):
        given.extend([x, masks])
        out = reassemble(x, masks, *settings).contiguous()
        out.grad_fn.register_prehook(given.extend)
        return out

    monkeypatch.setattr(compiled, "require_op", lambda *_, **__: None)
    monkeypatch.setattr(sys.modules["mmcv.ops.carafe"], "carafe", kernel)
    neck = HMFFNeck([4, 6], upsample_cfg=CARAFE)
    with torch.autocast("cpu"):
        finest, _ = neck([torch.randn(shape) for shape in PYRAMID])
    finest.square().sum().backward()
    assert finest.shape == PYRAMID[0]
    assert [(x.is_contiguous(), x.dtype) for x in given] == [(True, torch.float32)] * 3
    with pytest.raises(InputError, match="CARAFE doubles a map"):
        neck([torch.randn(2, 4, 8, 8), torch.randn(2, 6, 8, 8)])


@needs_cuda_ops
def test_the_carafe_kernel_equals_its_equations(monkeypatch):
    neck = randomize(HMFFNeck([4, 6], upsample_cfg=CARAFE)).cuda().eval()
    maps = [torch.randn(shape, device="cuda", requires_grad=True) for shape in PYRAMID]

    def outcome():
        finest, _ = neck(maps)
        return finest, torch.autograd.grad(finest.square().sum(), [*maps, *neck.parameters()])

    actual = outcome()
    monkeypatch.setattr(sys.modules["mmcv.ops.carafe"], "carafe", reassemble)
    torch.testing.assert_close(actual, outcome(), atol=1e-2, rtol=1e-2)


@needs_cuda_ops
def test_the_focal_kernel_equals_its_equation():
    head = ISTDHead(4, loss_decode=dict(type="FocalLoss", gamma=2.0, alpha=0.25))
    logits = torch.randn(1, 1, 6, 7, device="cuda")
    labels = torch.tensor([0, 1, 255], device="cuda")[torch.randint(3, (1, 6, 7))]
    sample = SegDataSample(gt_sem_seg=PixelData(data=labels))
    right = torch.where(labels == 1, logits, -logits).sigmoid()
    pixels = -torch.where(labels == 1, 0.25, 0.75) * (1 - right) ** 2 * right.log()
    loss = head.loss_by_feat(logits, [sample])["loss_focal"]
    torch.testing.assert_close(loss, (pixels * (labels != 255)).mean())


@pytest.fixture
def process_group(monkeypatch):
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    store = torch.distributed.HashStore()
    torch.distributed.init_process_group("gloo", store=store, rank=0, world_size=1)
    yield
    torch.distributed.destroy_process_group()


@needs_cuda_ops
def test_the_sync_bn_kernel_equals_batch_norm(process_group):
    ours = randomize(backbone(norm_cfg=dict(type="MMSyncBN")))
    assert not any(isinstance(module, nn.BatchNorm2d) for module in ours.modules())
    x = torch.randn(2, 1, 17, 20, device="cuda")
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        plain = backbone().cuda()
        plain.load_state_dict(ours.cuda().state_dict())
        outcomes = [
            (out := model(x), torch.autograd.grad(out.square().sum(), [*model.parameters()]))
            for model in (ours, plain)
        ]
    torch.testing.assert_close(*outcomes, atol=1e-3, rtol=1e-3)


@pytest.mark.skipif(HAS_GPU, reason="they work on CUDA")
@pytest.mark.parametrize("kind", ["SyncBN", "MMSyncBN"])
def test_synchronised_norms_are_refused_on_cpu_processes(process_group, kind):
    with pytest.raises(InputError, match=f"^{kind}.* only on CUDA"):
        backbone(norm_cfg=dict(type=kind))


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (lambda: HMFF(4, dcn=dict(type="DCN")), "type='DCNv2'"),
        (lambda: WTResNet(conv_cfg=dict(type="DCN")), "type='DCNv2'"),
        (lambda: HMFFNeck([4, 6], with_hmff=False, dcn=DCN), "dcn applies inside HMFF"),
        (lambda: HMFFNeck([4, 6], upsample_cfg=dict(type="deconv")), "type='carafe'"),
        (lambda: cut_patches(np.zeros((4, 4, 1)), np.array([0]), 4), "odd"),
    ],
)
def test_settings_that_cannot_work_are_refused(build, reason):
    with pytest.raises(InputError, match=reason):
        build()


def test_patches_equal_windows_of_the_padded_map():
    values = np.random.rand(4, 6, 2)
    padded = np.pad(values, ((2, 2), (2, 2), (0, 0)), "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))
    np.testing.assert_array_equal(cut_patches(values, np.arange(24), 5), windows.reshape(24, -1))


@pytest.mark.parametrize("dcn", [None, pytest.param(DCN, marks=needs_ops)], ids=["plain", "dcn"])
def test_the_patch_encoder_learns_what_one_pixel_cannot_tell(dcn):
    rows, columns = np.indices((16, 32))
    labels = (columns >= 16).astype(int)
    stripes = np.where(labels, rows, columns) % 2
    scene = scene_of(a=stripes, b=np.random.rand(16, 32))
    branch = dict(SMALL_BRANCH, replay_batch=32, patch_encoder=dict(size=3, channels=8, dcn=dcn))
    model = trained_classifier(scene, labels, 40, branch=branch, joint_branch=True)
    assert (model.classify(scene).argmax(-1) == labels).mean() > 0.9

    branch["patch_encoder"]["size"] = 5
    with pytest.raises(InputError, match="patch_size 3"):
        trained_classifier(scene, labels, branch=branch).load_state_dict(model.state_dict())
