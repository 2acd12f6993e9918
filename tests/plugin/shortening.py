"""Any shipped config, cut down to three steps on generated data."""

import numpy as np
from PIL import Image

from mmseg_istd.apis.config import load_config
from tests.scene_helpers import scene_config

SPLITS = {"train": 4, "val": 3, "test": 3}


def shortened(path, data_dir, work_dir):
    """Keep the config's model, pipelines and metric, and replace its data and its length."""
    options = {"train_cfg.max_iters": 3, "log_level": "ERROR"}
    config = load_config(path, options, work_dir=work_dir)
    if config.model.type == "MultimodalClassifier":
        branch = {f"model.branch.{key}": value for key, value in config.model.branch.items()}
        return scene_config(work_dir, 3, **{"model.scene_pipeline": None, **branch})
    config.train_dataloader.batch_size = 2
    for step in config.train_dataloader.dataset.pipeline:
        if "crop_size" in step:
            step.crop_size = 64
    for hook in config.custom_hooks:
        hook.interval = 2
    for split, frames in SPLITS.items():
        dataset = config[f"{split}_dataloader"].dataset
        if dataset.type == "PascalVOCDataset":
            dataset.data_root = str(write_voc(data_dir / "voc"))
        else:
            scenes = dict(data_root=str(data_dir), num_frames=frames, size=(67, 70))
            dataset.update(scenes, type="SyntheticISTDDataset")
    return config


def write_voc(root):
    generator = np.random.default_rng(0)
    for folder in ("JPEGImages", "SegmentationClass", "ImageSets/Segmentation"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    for split in ("train", "val"):
        (root / f"ImageSets/Segmentation/{split}.txt").write_text(f"{split}0\n{split}1\n")
        for name in (f"{split}0", f"{split}1"):
            image = generator.integers(0, 256, (67, 70, 3), np.uint8)
            labels = generator.choice([*range(21), 255], (67, 70)).astype(np.uint8)
            Image.fromarray(image).save(root / f"JPEGImages/{name}.jpg")
            Image.fromarray(labels).save(root / f"SegmentationClass/{name}.png")
    return root
