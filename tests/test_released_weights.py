import hashlib
import re
import shlex
import textwrap
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from mmseg.apis import inference_model, init_model
from PIL import Image

from mmseg_istd import Detector
from mmseg_istd.apis.config import load_config
from mmseg_istd.cli import main
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import resolve_checkpoint
from mmseg_istd.engine.weights import released_weights
from mmseg_istd.evaluation import count_frame
from mmseg_istd.evaluation.scores import frame_columns
from mmseg_istd.io.folders import NamedFiles
from mmseg_istd.io.images import read_image, read_mask, write_image, write_mask
from mmseg_istd.io.records import read_record
from mmseg_istd.io.splits import find_folders
from tests.helpers import REPOSITORY, SCENE

PACKAGED, DATA_SETS = released_weights(), ("sirst", "irstd1k", "nudt")
# The weights behind each record, with those outside the wheel.
WEIGHTS = {
    **{data: PACKAGED[data] for data in DATA_SETS},
    **{f"default_{data}": PACKAGED["default"] for data in DATA_SETS},
    **{path.stem: path for path in sorted(REPOSITORY.glob("weights/*.safetensors"))},
}


@pytest.fixture(scope="module")
def default():
    return Detector()


@pytest.mark.parametrize("step", [12, pytest.param(1, marks=pytest.mark.slow)])
@pytest.mark.parametrize("file", WEIGHTS)
def test_released_weights_give_the_counts_of_their_records(file, step, data_root):
    record = read_record(REPOSITORY / f"results/infrared/{file}.test.json")
    path = WEIGHTS[file]
    weights = path.read_bytes()
    assert hashlib.sha256(weights).hexdigest() == record["checkpoint"]["sha256"]
    assert len(weights) < 3e6 or path not in PACKAGED.values()
    images, masks = map(NamedFiles, find_folders(data_root / record["split"][0]["dataset"]))
    names, detector, counts = record["names"][::step], Detector(path, device="cpu"), []
    for image, mask in zip(images.find(names, "image"), masks.find(names, "mask"), strict=True):
        probability = detector(image).probability
        counts.append(count_frame(probability, read_mask(mask, probability.shape)))
    for column, values in frame_columns(counts).items():
        # Another processor may round a pixel at the threshold the other way.
        assert np.abs(values - record["frames"][column][::step]).sum() <= 2, column


def test_a_real_frame_gives_the_same_targets_in_every_lossless_form(default, data_root, tmp_path):
    name = (data_root / "SIRST/idx_427/val.txt").read_text().split()[0]
    grey = np.atleast_3d(read_image(data_root / f"SIRST/images/{name}.png"))[..., 0]
    raw, kelvin = 3 * grey.astype(np.uint16) + 7000, 290 + grey.astype(np.float32) / 50
    for mode in ("L", "RGB", "RGBA", "P"):
        for suffix in ("png", "bmp", "tif"):
            Image.fromarray(grey).convert(mode).save(tmp_path / f"{mode}.{suffix}")
    write_image(tmp_path / "raw.png", raw)
    for form, pixels in dict(grey=grey, raw=raw, kelvin=kelvin).items():
        tifffile.imwrite(tmp_path / f"{form}.tiff", pixels)
        np.save(tmp_path / f"{form}.npy", pixels)
    expected = default(grey)
    assert expected.targets
    for path in tmp_path.iterdir():
        np.testing.assert_array_equal(default(path).mask, expected.mask, err_msg=path.name)


@pytest.mark.parametrize("value", [np.nan, 16383, 0])
def test_a_few_bad_pixels_add_no_target_and_cost_none(default, value):
    scene = generate_scene(2, (160, 192), num_targets=(2, 2), contrast=(12, 15))
    spoilt = scene.frame.astype(np.float32)
    spoilt[[10, 80, 150], [100, 7, 180]] = value
    clean, found = ([(t.x, t.y) for t in default(f).targets] for f in (scene.frame, spoilt))
    assert all(default(spoilt).mask[target.row, target.column] for target in scene.targets)
    np.testing.assert_allclose(found, clean, atol=0.5)


def test_a_constant_frame_has_no_targets(default):
    assert default(np.full((64, 80), 9, np.uint16)).targets == []


def test_tiles_of_the_default_model_equal_the_whole_frame(default):
    frame = generate_scene(1, (96, 1900), num_targets=(40, 40), contrast=(10, 15)).frame
    tiled, whole = Detector(tile_size=400)(frame), default(frame)
    np.testing.assert_allclose(tiled.probability, whole.probability, atol=1e-4)
    assert [t.box for t in tiled.targets] == [t.box for t in whole.targets] != []


def test_mmseg_loads_them_by_scheme(default):
    config = load_config("wt_hmff/wt-hmff_slim_1xb6-500_finetune.py")
    model = init_model(config, "mmseg-istd://default", device="cpu")
    probability = inference_model(model, SCENE.frame).seg_logits.data[0]
    expected = torch.from_numpy(default(SCENE.frame).probability)
    torch.testing.assert_close(probability, expected, atol=1e-4, rtol=0)


def test_a_users_own_run_goes_before_a_released_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sirst").mkdir()
    assert resolve_checkpoint("sirst") == released_weights()["sirst"]
    Path("sirst/iter_1.pth").touch()
    assert resolve_checkpoint("sirst") == Path("sirst/iter_1.pth")
    assert resolve_checkpoint("mmseg-istd://sirst") == released_weights()["sirst"]


@pytest.mark.slow
def test_the_fine_tuning_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in range(10):
        scene = generate_scene(seed, (64, 80), num_targets=(1, 1), contrast=(12, 15))
        write_image(f"my_frames/images/{seed}.png", scene.frame)
        write_mask(f"my_frames/masks/{seed}.png", scene.mask)
    page = (REPOSITORY / "docs/finetuning.md").read_text(encoding="utf-8")
    (config,) = re.findall(r"```python\n(.*?) *```", page, re.DOTALL)
    Path("mine.py").write_text(textwrap.dedent(config) + "train_cfg = dict(max_iters=6)\n")
    for command in re.findall(r"^ +mmseg-istd (.*)", page, re.MULTILINE):
        assert main(shlex.split(command)) == 0, command
    assert len(list(Path("found/masks").iterdir())) == 10
