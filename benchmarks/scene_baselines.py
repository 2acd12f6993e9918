"""Score a random forest and an SVM on the splits of the three real multimodal scenes.

python -m benchmarks.scene_baselines [--split val] [--record FILE]
"""

import argparse
import functools
import operator
from collections.abc import Callable

import numpy as np
from mmseg.registry import DATASETS
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mmseg_istd.apis.config import load_config
from mmseg_istd.datasets.scene_splits import each_fold
from mmseg_istd.engine.provenance import describe_code
from mmseg_istd.evaluation.land_cover import count_land_cover
from mmseg_istd.features import window_mean
from mmseg_istd.io.records import write_record

# Each scene's config, and whether its pixels have neighbours with data.
SCENES = {
    "houston-pixels": ("jdqn/jdqn-dmn_1xb128-1k_houston-pixels.py", False),
    "trento": ("jdqn/jdqn-dmn_full_1xb128-400_trento.py", True),
    "slovenia": ("jdqn/jdqn-dmn_full_1xb128-200_slovenia.py", True),
}
MODELS = {
    "random forest": lambda: RandomForestClassifier(100, random_state=0),
    "SVM": lambda: make_pipeline(StandardScaler(), SVC(C=100)),
}
WINDOW = 7


def subset_pairs(config_path: str, split: str) -> list[tuple]:
    """The training and scored pixels of the test split, or of each validation fold."""
    dataset = load_config(config_path).train_dataloader.dataset
    subsets = ("train", "val") if split == "val" else ("trainval", "test")
    folds = each_fold(dataset.validation) if split == "val" else [None]
    return [
        tuple(DATASETS.build({**dataset, "subset": name, "validation": fold}) for name in subsets)
        for fold in folds
    ]


def score_model(make: Callable, table: np.ndarray, pairs: list[tuple]) -> dict:
    counts = []
    for train, scored in pairs:
        model = make().fit(table[train.pixels], train.label_map.flat[train.pixels])
        one_hot = np.eye(len(train.metainfo["classes"]))[model.predict(table[scored.pixels])]
        counts.append(count_land_cover(one_hot, scored.label_map.flat[scored.pixels]))
    total = functools.reduce(operator.add, counts)
    figures = {key: round(total.scores()[key], 2) for key in ("OA", "AA")}
    return figures | {"class_accuracy": total.class_accuracy.round(1).tolist()}


def pixel_table(maps: np.ndarray) -> np.ndarray:
    return maps.reshape(-1, maps.shape[-1])


def stacked_bands(dataset) -> np.ndarray:
    return np.dstack([raster.values for raster in dataset.scene.modalities.values()])


def score_scene(config_path: str, has_context: bool, split: str) -> dict[str, dict]:
    pairs = subset_pairs(config_path, split)
    values = stacked_bands(pairs[0][0])
    inputs = {"pixel": values}
    if has_context:
        mean, power = (window_mean(values.astype(float) ** n, WINDOW) for n in (1, 2))
        inputs["7×7"] = np.dstack([values, mean, np.sqrt(np.maximum(power - mean**2, 0))])
    return {
        f"{name}, {input_name}": score_model(make, pixel_table(maps), pairs)
        for input_name, maps in inputs.items()
        for name, make in MODELS.items()
    }


def mapped_shares(config_path: str) -> list[float]:
    """Each class's share of the scene in the random forest's map, which needs no test label."""
    train = DATASETS.build(load_config(config_path).train_dataloader.dataset)
    table = pixel_table(stacked_bands(train))
    model = MODELS["random forest"]().fit(table[train.pixels], train.label_map.flat[train.pixels])
    mapped = model.predict(table[np.isfinite(table).any(1)])
    return (np.bincount(mapped) / len(mapped)).round(4).tolist()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=("test", "val"), default="test")
    parser.add_argument("--record", help="file for the result record")
    options = parser.parse_args()
    scenes = {name: score_scene(*settings, options.split) for name, settings in SCENES.items()}
    for scene, models in scenes.items():
        for name, figures in models.items():
            print(f"{scene}: {name}: OA {figures['OA']:.2f}, AA {figures['AA']:.2f}")
    if options.record:
        shares = {name: mapped_shares(path) for name, (path, _) in SCENES.items()}
        header = {"benchmark": "scene_baselines", "scored": options.split, "code": describe_code()}
        write_record(options.record, header | {"scenes": scenes, "mapped_shares": shares})


if __name__ == "__main__":
    main()
