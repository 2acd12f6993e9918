"""Score a random forest and an SVM on the splits of the three real multimodal scenes.

python -m benchmarks.scene_baselines [--record results/multimodal/scene_baselines.json]
"""

import argparse

import numpy as np
from mmseg.registry import DATASETS
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from mmseg_istd.apis.config import load_config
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


def score_scene(config_path: str, has_context: bool) -> dict[str, dict]:
    config = load_config(config_path)
    train, test = (DATASETS.build(config[f"{key}_dataloader"].dataset) for key in ("train", "test"))
    values = np.dstack([raster.values for raster in train.scene.modalities.values()])
    inputs = {"pixel": values}
    if has_context:
        mean, power = (window_mean(values.astype(float) ** n, WINDOW) for n in (1, 2))
        inputs["7×7"] = np.dstack([values, mean, np.sqrt(np.maximum(power - mean**2, 0))])
    scores = {}
    for input_name, maps in inputs.items():
        table = maps.reshape(-1, maps.shape[-1])
        for name, make in MODELS.items():
            model = make().fit(table[train.pixels], train.label_map.flat[train.pixels])
            one_hot = np.eye(len(model.classes_))[model.predict(table[test.pixels])]
            counts = count_land_cover(one_hot, test.label_map.flat[test.pixels])
            figures = {key: round(counts.scores()[key], 2) for key in ("OA", "AA")}
            figures["class_accuracy"] = counts.class_accuracy.round(1).tolist()
            scores[f"{name}, {input_name}"] = figures
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", help="file for the result record")
    record = parser.parse_args().record
    scenes = {name: score_scene(*settings) for name, settings in SCENES.items()}
    for scene, models in scenes.items():
        for name, figures in models.items():
            print(f"{scene}: {name}: OA {figures['OA']:.2f}, AA {figures['AA']:.2f}")
    if record:
        write_record(
            record, {"benchmark": "scene_baselines", "scenes": scenes, "code": describe_code()}
        )


if __name__ == "__main__":
    main()
