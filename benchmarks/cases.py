"""Set-ups for the harness: each builds one contender and returns the call to time."""

import contextlib
import io
import os
import pkgutil
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from mmengine.registry import init_default_scope
from mmseg.registry import MODELS

from benchmarks.peer_scores import peer_scores
from benchmarks.plain import PLAIN_OPTIONS, PlainWTConv2d
from mmseg_istd import Detector
from mmseg_istd.allocator import OPT_OUT_VARIABLE, reuse_freed_memory
from mmseg_istd.apis.config import build_runner, load_config
from mmseg_istd.cli import main
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import CHECKPOINT_VERSION, META_KEY
from mmseg_istd.engine.weights import DEFAULT_MODEL
from mmseg_istd.evaluation import ISTDMetric
from mmseg_istd.io.files import configs_dir
from mmseg_istd.io.images import read_image, write_image, write_mask
from mmseg_istd.io.records import to_plain
from mmseg_istd.models import WTConv2d

CONFIGS = {
    "paper": configs_dir() / "wt_hmff/wt-hmff_r20_1xb4-400e_sirst.py",
    "slim": configs_dir() / "wt_hmff/wt-hmff_slim_1xb6-2k_sirst.py",
}


def default_allocator(setup):
    """Run a set-up without the allocator setting that our code would apply to its process."""
    os.environ[OPT_OUT_VARIABLE] = "1"
    return setup()


def layer(shape, device, *, plain=False, backward=False, channels_last=False):
    module = (PlainWTConv2d if plain else WTConv2d)(shape[1], shape[1]).to(device)
    layout = torch.channels_last if channels_last else torch.contiguous_format
    x = torch.randn(shape, device=device).to(memory_format=layout).requires_grad_(backward)
    if not backward:
        return torch.no_grad()(lambda: module(x))
    gradient = torch.randn_like(x)
    return lambda: torch.autograd.grad(module(x), [x, *module.parameters()], gradient)


def _model(size, plain=False):
    init_default_scope("mmseg")
    config = load_config(CONFIGS[size], PLAIN_OPTIONS if plain else None)
    model = MODELS.build(config.model)
    # As a trained model does, find next to nothing.
    torch.nn.init.zeros_(model.decode_head.conv_seg.weight)
    torch.nn.init.constant_(model.decode_head.conv_seg.bias, -10)
    return config, model.eval()


def _checkpoint(size, folder):
    if size == "default":
        return DEFAULT_MODEL
    config, model = _model(size)
    own = dict(version=CHECKPOINT_VERSION, model=config.model, test_pipeline=config.test_pipeline)
    path = Path(folder, f"{size}.pth")
    torch.save({"meta": to_plain({META_KEY: own}), "state_dict": model.state_dict()}, path)
    return path


def forward(size, shape, device, *, plain=False, amp=False):
    model, x = _model(size, plain)[1].to(device), torch.randn(shape, device=device)
    return torch.no_grad()(torch.autocast(device, enabled=amp)(lambda: model(x)))


def outside_model(factory, shape, device, *, tuned=False):
    """``tuned`` gives the peer our memory layout and allocator settings, which it does not have."""
    model = pkgutil.resolve_name(factory)().to(device).eval()
    channels = next(p.shape[1] for p in model.parameters() if p.ndim == 4)
    # Most U-Nets take only multiples of 16, so their users pad.
    x = torch.randn(1, channels, *(side + -side % 16 for side in shape), device=device)
    if tuned:
        reuse_freed_memory()
        model, x = (item.to(memory_format=torch.channels_last) for item in (model, x))
    return torch.no_grad()(lambda: model(x))


def detector(size, shape, device, folder):
    detect = Detector(_checkpoint(size, folder), device=device)
    frame = generate_scene(0, shape).frame
    return lambda: detect(frame)


def detector_on_frames(scenes, device):
    """The model's own rate: ``Detector`` on frames that are already in memory."""
    detect = Detector(device=device)
    frames = [read_image(path) for path in sorted(scenes.glob("images/*"))]
    return lambda: [detect(frame).targets for frame in frames]


def write_scenes(folder, count, shape):
    """Write a data set, with plausible predictions, that repeats a few scenes at new offsets."""
    scenes = [generate_scene(seed, shape, num_targets=(1, 3)) for seed in range(4)]
    for index in range(count):
        scene = scenes[index % len(scenes)]
        write_image(Path(folder, f"images/{index}.png"), scene.frame + index)
        write_mask(Path(folder, f"masks/{index}.png"), scene.mask)
        levels = np.rint(255 * _prediction(scene.mask, index)).astype(np.uint8)
        write_image(Path(folder, f"predictions/{index}.png"), levels)
    return Path(folder)


def _prediction(mask, seed):
    """Blur the targets, and add a few weak and strong false alarms over a faint background."""
    rng = np.random.default_rng(seed)
    response = 1.3 * np.roll(mask, 1, axis=0).astype(np.float32)
    response.flat[rng.integers(mask.size, size=5)] = rng.uniform(0.5, 6, 5)
    return cv2.GaussianBlur(response, (0, 0), 0.8).clip(1e-5, 1)


def command(*arguments):
    def call():
        with contextlib.redirect_stdout(io.StringIO()):
            assert main([str(argument) for argument in arguments]) == 0

    return call


def detect_command(size, scenes, device, *options):
    checkpoint, out = _checkpoint(size, scenes), scenes / "found"
    arguments = scenes / "images", "--out", out, "--model", checkpoint, "--device", device
    return command("detect", *arguments, *options)


def _runner(size, scenes, options):
    roots = {f"{split}_dataloader.dataset.data_root": str(scenes) for split in ("train", "val")}
    settings = {**roots, "val_dataloader.dataset.split": None, "log_level": "ERROR", **options}
    return build_runner(load_config(CONFIGS[size], settings, work_dir=scenes / "run"))


def training_step(size, scenes, steps, *, plain=False, options=None):
    """Time whole iterations of the runner that ``tools/train.py`` builds: data, hooks and all."""
    runner = _runner(size, scenes, {**(PLAIN_OPTIONS if plain else {}), **(options or {})})
    loop = _start(runner)
    batches = _endless(loop.dataloader)

    def call():
        start = time.perf_counter()
        for _ in range(steps):
            runner.model.train()
            batch = next(batches)
            loop.run_iter(*(0, batch) if hasattr(loop, "run_epoch") else (batch,))
        return (time.perf_counter() - start) / steps

    return call


def bare_step(size, scenes, steps):
    """Time forward, loss, backward and update alone, on batches that are ready as tensors."""
    runner = _runner(size, scenes, {})
    batches = _endless(_start(runner).dataloader)
    model = runner.model.train()
    ready = [model.data_preprocessor(next(batches), True) for _ in range(steps)]

    def call():
        start = time.perf_counter()
        for batch in ready:
            runner.optim_wrapper.update_params(sum(model(**batch, mode="loss").values()))
        return (time.perf_counter() - start) / steps

    return call


def _start(runner):
    """Set a runner up as its ``train`` does, but leave the stepping to the caller."""
    loop = runner.train_loop
    loop.run = lambda: runner.call_hook("before_train") or runner.call_hook("before_train_epoch")
    runner.train()
    for index in range(len(loop.dataloader.dataset)):
        loop.dataloader.dataset.load_frame(index)
    return loop


def _endless(loader):
    while True:
        yield from loader


def validation(size, scenes, *, plain=False):
    runner = _runner(size, scenes, PLAIN_OPTIONS if plain else {})
    runner.model.init_weights()
    return runner.val


def _pairs(count, shape):
    masks = [generate_scene(seed, shape, num_targets=(1, 3)).mask for seed in range(4)]
    pairs = [(_prediction(mask, seed), mask) for seed, mask in enumerate(masks)]
    return [pairs[index % len(pairs)] for index in range(count)]


def metric(count, shape):
    """Every figure and both curves, from the tensors that a runner hands over."""
    scorer, pairs = ISTDMetric(), _pairs(count, shape)
    labels = {id(mask): torch.from_numpy(mask)[None].long() for _, mask in pairs[:4]}
    samples = [
        dict(
            seg_logits=dict(data=torch.from_numpy(p)[None]), gt_sem_seg=dict(data=labels[id(mask)])
        )
        for p, mask in pairs
    ]

    def call():
        scorer.process(None, samples)
        scorer.evaluate(count)

    return call


def peer_metric(count, shape, *, curves):
    pairs = _pairs(count, shape)
    return lambda: peer_scores(pairs, curves=curves)


def peer_on_folder(scenes):
    def pairs():
        for path in sorted(scenes.glob("masks/*.png")):
            yield read_image(scenes / "predictions" / path.name) / 255, read_image(path) > 127

    return lambda: peer_scores(pairs(), curves=True)
