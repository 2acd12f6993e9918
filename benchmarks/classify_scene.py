"""Time the classification of a generated Berlin-size scene with every stage of the paper.

python -m benchmarks.classify_scene [--record results/multimodal/classify_scene.json]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import scipy.io
import torch

from mmseg_istd.apis.classification import load_classifier
from mmseg_istd.apis.config import load_config
from mmseg_istd.apis.training import train
from mmseg_istd.datasets.multimodal_scene import open_scene
from mmseg_istd.datasets.synthetic_scene import generate_land_cover
from mmseg_istd.engine.provenance import describe_code, describe_hardware
from mmseg_istd.io.rasters import Raster, Scene
from mmseg_istd.io.records import to_json, write_record

CONFIG = "jdqn/jdqn-dmn_full_1xb128-1k_berlin.py"
SHAPE, BANDS, CLASSES = (1723, 476), {"hs": 244, "sar": 4}, 8
RADIUS = 8  # The widest window of the patch statistics, and a pixel more for their roughness.
SAMPLED_PATCHES, BATCH, REPEATS = 300, 2048, 3


def write_scene(folder: Path, shape: tuple[int, int]) -> None:
    """Write a scene under Berlin's file names."""
    folder.mkdir()
    scene, label_map = generate_land_cover(shape, BANDS, CLASSES)
    top = np.arange(shape[0])[:, None] < shape[0] // 2
    arrays = {
        "data_HS_LR": scene.modalities["hs"].values,
        "data_SAR_HR": scene.modalities["sar"].values,
        "TrainImage": (label_map + 1) * top,
        "TestImage": (label_map + 1) * ~top,
    }
    for name, array in arrays.items():
        scipy.io.savemat(folder / f"{name}.mat", {name: array})


def time_command(folder: Path, checkpoint: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes of the whole command: imports, reading, and writing the maps."""
    command = [sys.executable, "-m", "mmseg_istd", "classify", CONFIG, str(checkpoint)]
    command += ["--out", str(folder / "maps")]
    command += ["--cfg-options", f"test_dataloader.dataset.data_root={folder}"]
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    kilobytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return time.perf_counter() - start, kilobytes * 1024 / 1e9


def sample_centres(count: int) -> np.ndarray:
    return np.random.default_rng(0).integers(RADIUS, np.subtract(SHAPE, RADIUS), (count, 2))


def time_patch_by_patch(model, scene: Scene) -> float:
    """Seconds a pixel, when every stage and then the networks run on its own patch."""
    centre = torch.tensor([(2 * RADIUS + 1) ** 2 // 2])
    start = time.perf_counter()
    for row, column in sample_centres(SAMPLED_PATCHES):
        window = np.s_[row - RADIUS : row + RADIUS + 1, column - RADIUS : column + RADIUS + 1]
        patch = {name: Raster(raster.values[window]) for name, raster in scene.modalities.items()}
        model(Scene(patch), None, centre)
    return (time.perf_counter() - start) / SAMPLED_PATCHES


def time_batched_patches(model, scene: Scene) -> float:
    """Extra seconds a pixel, when all else is shared and only patch statistics run on patches."""
    rows, columns = sample_centres(4 * BATCH).T
    seconds = 0.0
    for name, projection in zip(model.names, model.projections, strict=True):
        image = projection(scene.modalities[name].values)["image"]
        patches = np.lib.stride_tricks.sliding_window_view(image, (2 * RADIUS + 1,) * 2, (0, 1))
        start = time.perf_counter()
        for batch in np.split(np.arange(len(rows)), 4):
            cut = torch.from_numpy(patches[rows[batch] - RADIUS, columns[batch] - RADIUS])
            inner = cut[..., 1:-1, 1:-1]
            detail = (inner - torch.nn.functional.avg_pool2d(cut, 3, 1)).abs()
            for size in model.stages["patch"].windows:
                window = slice(RADIUS - 1 - size // 2, RADIUS + size // 2)
                torch.std_mean(inner[..., window, window], (2, 3), correction=0)
                detail[..., window, window].mean((2, 3))
        seconds += time.perf_counter() - start
    return seconds / len(rows)


def measure(folder: Path) -> dict:
    write_scene(folder / "small", (96, 96))
    write_scene(folder / "berlin", SHAPE)
    options = {
        "train_dataloader.dataset.data_root": str(folder / "small"),
        "train_cfg.max_iters": 20,  # What the weights have learnt does not change the time.
        "log_level": "ERROR",
    }
    config = load_config(CONFIG, options, work_dir=folder / "run")
    checkpoint = train(config)
    # A fresh parent, because a child's peak memory starts from that of the process it forks from.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        command_seconds, gigabytes = pool.submit(
            time_command, folder / "berlin", checkpoint
        ).result()

    model = load_classifier(config, checkpoint).requires_grad_(False)
    scene = open_scene(folder / "berlin", config.test_dataloader.dataset.modalities)
    repeats = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        model.classify(Scene(scene.modalities))  # A new scene, so that nothing is cached.
        repeats.append(time.perf_counter() - start)
    seconds, pixels = float(np.median(repeats)), SHAPE[0] * SHAPE[1]
    return {
        "shape": SHAPE,
        "bands": BANDS,
        "whole_scene_seconds": round(seconds, 1),
        "whole_scene_repeats": np.round(repeats, 1),
        "command_seconds": round(command_seconds, 1),
        "command_peak_gb": round(gigabytes, 2),
        "patch_by_patch_seconds": round(pixels * time_patch_by_patch(model, scene)),
        "batched_patches_seconds": round(seconds + pixels * time_batched_patches(model, scene), 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", help="file for the result record")
    record = parser.parse_args().record
    with tempfile.TemporaryDirectory() as folder:
        figures = measure(Path(folder))
    print(to_json(figures))
    if record:
        about = {"code": describe_code(), "hardware": describe_hardware()}
        write_record(record, {"benchmark": "classify_scene", **figures, **about})


if __name__ == "__main__":
    main()
