import cv2
import numpy as np
import torch

from mmseg_istd.datasets import generate_scene
from mmseg_istd.io.files import configs_dir
from mmseg_istd.io.images import write_image, write_mask

REPOSITORY = configs_dir().parent
(SYNTHETIC_CONFIG,) = configs_dir().glob("wt_hmff/wt-hmff_lite_*_synthetic.py")
PAPER_CONFIG = configs_dir() / "wt_hmff/wt-hmff_r20_1xb4-400e_sirst.py"
SCENE = generate_scene(3, (70, 90), num_targets=(2, 2), contrast=(12, 15))
GREY = ((SCENE.frame - SCENE.frame.min()) * (255 / np.ptp(SCENE.frame))).astype(np.uint8)
LOAD = [
    dict(type="LoadImageFromFile", color_type="unchanged"),
    dict(type="LoadAnnotations"),
    dict(type="BinarizeMask"),
]


def tiny_run_options(scenes_dir):
    options = {
        "model.backbone.stage_channels": (8, 16),
        "model.backbone.wt_levels": 1,
        "model.backbone.stage_blocks": 1,
        "model.backbone.with_wtconv": True,
        "model.neck.in_channels": (8, 8, 16),
        "model.neck.with_hmff": (False, True),
        "model.neck.num_blocks": 0,
        "train_cfg.max_iters": 6,
        "train_cfg.val_interval": 3,
        "default_hooks.checkpoint.interval": 2,
        "custom_hooks.0.interval": 4,
        "param_scheduler.0.end": 3,
        "train_dataloader.batch_size": 2,
        "train_dataloader.dataset.pipeline.4.crop_size": 40,
        "log_level": "ERROR",
    }
    for split, frames in (("train", 24), ("val", 5), ("test", 7)):
        dataset = dict(data_root=str(scenes_dir), num_frames=frames, size=(57, 70))
        options |= {f"{split}_dataloader.dataset.{key}": value for key, value in dataset.items()}
    return options


def write_frames(root, names, images="images", masks="masks", mask_ending="", suffix=".png"):
    """Write a distinct 24×32 frame, with one 4-pixel target, for each name."""
    for name in names:
        frame = np.random.randint(0, 100, (24, 32), np.uint8)
        mask = np.zeros(frame.shape, bool)
        mask[5:7, 9:11] = True
        write_image(root / images / f"{name}{suffix}", np.where(mask, 250, frame).astype(np.uint8))
        write_mask(root / masks / f"{name}{mask_ending}.png", mask)


def write_video(path, frames):
    """Write grey frames of 8 or 16 bits without loss."""
    depth = cv2.CV_16U if frames[0].dtype == np.uint16 else cv2.CV_8U
    settings = [cv2.VIDEOWRITER_PROP_DEPTH, depth, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    codec, size = cv2.VideoWriter.fourcc(*"FFV1"), frames[0].shape[::-1]
    video = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, 10, size, settings)
    for frame in frames:
        video.write(np.ascontiguousarray(frame))
    video.release()


def randomize(module):
    """Move every weight and statistic off its initial value, where mistakes can hide."""
    with torch.no_grad():
        for name, tensor in module.state_dict().items():
            if name.endswith("running_var"):
                tensor.uniform_(0.5, 2)
            elif tensor.is_floating_point():
                tensor.add_(torch.randn_like(tensor) * 0.3 / tensor[0].numel() ** 0.5)
    return module


def assert_same_values_and_gradients(ours, oracle, *inputs):
    """Compare two modules with one state dict, in float32 against the oracle's float64."""
    oracle.load_state_dict(ours.state_dict())
    outcomes, direction = [], None
    for module, dtype in ((ours, torch.float32), (oracle.double(), torch.float64)):
        leaves = [x.detach().to(dtype).requires_grad_() for x in inputs]
        output = module(*leaves)
        direction = torch.randn(output.shape) if direction is None else direction
        gradients = torch.autograd.grad(
            output, [*leaves, *module.parameters()], direction.to(dtype)
        )
        outcomes.append([output, *gradients])
    for actual, expected in zip(*outcomes, strict=True):
        tolerance = 2e-5 * max(1, expected.abs().max().item())
        torch.testing.assert_close(actual.double(), expected, rtol=0, atol=tolerance)
