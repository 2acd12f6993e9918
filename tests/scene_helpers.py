"""Small multimodal scenes and runs for tests."""

import numpy as np
import torch
from mmengine.config import Config

from mmseg_istd.apis.config import load_config
from mmseg_istd.io.rasters import Raster, Scene
from mmseg_istd.models import MultimodalClassifier

SCENE_CONFIG = "jdqn/jdqn-dmn_full_1xb128-200_synthetic.py"
SMALL_BRANCH = dict(members=2, hidden_channels=(24,), replay_batch=64)


def scene_config(work_dir, iterations=2, **options):
    """The generated scene's config with a small model and a short schedule."""
    settings = {f"model.branch.{key}": value for key, value in SMALL_BRANCH.items()}
    settings |= {"train_cfg.max_iters": iterations, "log_level": "ERROR", **options}
    return load_config(SCENE_CONFIG, settings, work_dir=work_dir)


def full_pipeline():
    config: Config = load_config(SCENE_CONFIG)
    return config.model.scene_pipeline.to_dict()


def scene_of(**arrays):
    return Scene({name: Raster(np.atleast_3d(a).astype("f4")) for name, a in arrays.items()})


def trained_classifier(scene, label_map, steps=0, **options):
    """Fit a small classifier to a scene, and train it without a runner."""
    bands = {name: raster.values.shape[-1] for name, raster in scene.modalities.items()}
    settings = dict(modalities=bands, num_classes=int(label_map.max()) + 1, branch=SMALL_BRANCH)
    model = MultimodalClassifier(**settings | options)
    model.fit(scene, label_map)
    pixels = torch.from_numpy(np.flatnonzero(label_map >= 0))
    optimizer = torch.optim.Adam(model.parameters(), 0.02, fused=True)
    for _ in range(steps):
        optimizer.zero_grad()
        batch = pixels[torch.randint(len(pixels), (64,))]
        sum(model(scene, label_map, batch, "loss").values()).backward()
        optimizer.step()
    return model.eval()
