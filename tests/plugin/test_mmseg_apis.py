"""MMSeg's own inference functions on our config, against ``Detector``."""

import numpy as np
import pytest
from mmseg.apis import MMSegInferencer, inference_model, init_model

from mmseg_istd import Detector
from mmseg_istd.datasets import generate_scene
from mmseg_istd.engine.checkpoints import resolve_checkpoint
from mmseg_istd.io.images import read_image, write_image


@pytest.fixture
def checkpoint(trained_run):
    return str(resolve_checkpoint(trained_run))


@pytest.fixture
def frame(tmp_path):
    write_image(tmp_path / "frame.png", generate_scene((0, 1, 0), (96, 128)).frame)
    return str(tmp_path / "frame.png")


@pytest.fixture
def expected(checkpoint, frame):
    detection = Detector(checkpoint, device="cpu")(frame)
    assert detection.targets
    return detection


def assert_equals(sample, detection):
    np.testing.assert_allclose(sample.seg_logits.data[0], detection.probability, atol=1e-4)
    np.testing.assert_array_equal(sample.pred_sem_seg.data[0], detection.mask)


def test_inference_model_takes_paths_and_arrays(tiny_config, checkpoint, frame, expected):
    model = init_model(tiny_config(), checkpoint, device="cpu")
    assert list(model.dataset_meta["classes"]) == ["background", "target"]
    for source in (frame, read_image(frame)):
        assert_equals(inference_model(model, source), expected)


def test_the_inferencer_predicts_and_draws(tiny_config, checkpoint, frame, expected, tmp_path):
    inferencer = MMSegInferencer(tiny_config(), checkpoint, device="cpu")
    for source in (frame, read_image(frame)):
        assert_equals(inferencer(source, return_datasamples=True), expected)
    inferencer(frame, out_dir=str(tmp_path / "out"))
    (mask,) = (tmp_path / "out/pred").iterdir()
    np.testing.assert_array_equal(read_image(mask).squeeze(), expected.mask)
    assert (tmp_path / "out/vis/frame.png").is_file()


def test_sliding_windows_find_the_same_targets(tiny_config, checkpoint, frame, expected):
    slide = {"model.test_cfg": dict(mode="slide", crop_size=(64, 64), stride=(32, 32))}
    model = init_model(tiny_config(slide), checkpoint, device="cpu")
    windows = []
    model.backbone.register_forward_pre_hook(lambda _, inputs: windows.append(inputs[0].shape[2:]))
    mask = inference_model(model, frame).pred_sem_seg.data[0].bool().numpy()
    assert windows == [(64, 64)] * 6
    assert (mask & expected.mask).sum() > 0.9 * (mask | expected.mask).sum()
