"""Score a detector on validation frames, altered as other cameras and scenes would alter them.

python -m benchmarks.robustness [MODEL] [--record FILE]
"""

import argparse

import numpy as np

from mmseg_istd import Detector
from mmseg_istd.datasets import ISTDDataset, generate_scene
from mmseg_istd.datasets.transforms.removal import remove_targets
from mmseg_istd.engine.provenance import describe_code
from mmseg_istd.evaluation import compute_scores, count_frame
from mmseg_istd.io.images import read_image, read_mask
from mmseg_istd.io.records import write_record
from mmseg_istd.visualization.overlay import to_grey

FIGURES = ("IoU", "nIoU", "Pd", "Fa")
CLUTTER_SIZE, CLUTTER_FRAMES = (1024, 1280), 12


def _defects(value):
    def alter(frame, rng):
        return np.where(rng.random(frame.shape) < 1e-4, value, frame)

    return alter


def _noise(deviation):
    return lambda frame, rng: frame + rng.normal(0, deviation, frame.shape)


ALTERATIONS = {
    "As published": lambda frame, rng: frame,
    "14 bits: gain 3, offset 7000": lambda frame, rng: np.rint(3 * frame + 7000).astype("u2"),
    "Kelvin: gain 0.02, offset 290": lambda frame, rng: 0.02 * frame + 290,
    "Rounded to 6 bits": lambda frame, rng: np.rint(frame / 4),
    "Noise of 2 grey levels": _noise(2),
    "Noise of 5 grey levels": _noise(5),
    "1 pixel in 10,000 stuck at 255": _defects(255),
    "1 pixel in 10,000 at 16383": _defects(16383),
    "1 pixel in 10,000 NaN": _defects(np.nan),
}


def validation_frames():
    """Return SIRST's validation frames and every fourth of IRSTD-1k's, with their masks."""
    frames = []
    for root, step in (("data/SIRST", 1), ("data/IRSTD-1k", 4)):
        dataset = ISTDDataset(root, "val", val_every=4)
        for info in map(dataset.get_data_info, range(0, len(dataset), step)):
            frame = to_grey(read_image(info["img_path"]))
            frames.append((frame, read_mask(info["seg_map_path"], frame.shape)))
    return frames


def clutter(frames):
    """Return sets of large frames without a target."""

    def enlarge(frame):
        margins = [(0, side - have) for side, have in zip(CLUTTER_SIZE, frame.shape, strict=True)]
        return np.pad(frame, margins, "symmetric")

    chosen = frames[:: len(frames) // CLUTTER_FRAMES][:CLUTTER_FRAMES]
    scenes = (generate_scene(s, CLUTTER_SIZE, num_targets=(0, 0)) for s in range(CLUTTER_FRAMES))
    return {
        "Real, targets painted out, mirrored": (enlarge(remove_targets(*pair)) for pair in chosen),
        "Generated clouds and ground": (scene.frame for scene in scenes),
        "Pure noise": np.random.default_rng(0).normal(size=(2, *CLUTTER_SIZE)),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="default")
    parser.add_argument("--record", help="file for the result record")
    options = parser.parse_args()
    detector, frames = Detector(options.model), validation_frames()
    altered, empty = {}, {}
    for name, alter in ALTERATIONS.items():
        rng = np.random.default_rng(0)
        counts = [count_frame(detector(alter(f, rng)).probability, mask) for f, mask in frames]
        altered[name] = {figure: compute_scores(counts)[figure] for figure in FIGURES}
        print(name, altered[name], flush=True)
    for name, pictures in clutter(frames).items():
        found = [detector(picture) for picture in pictures]
        empty[name] = {
            "false_alarms": [len(result.targets) for result in found],
            "Fa": 1e6 * np.mean([result.mask.mean() for result in found]),
        }
        print(name, empty[name], flush=True)
    if options.record:
        fields = {"kind": "robustness", "name": detector.path.stem, "frames_altered": len(frames)}
        outcome = {"altered": altered, "target_free": empty, "code": describe_code()}
        write_record(options.record, fields | outcome)


if __name__ == "__main__":
    main()
