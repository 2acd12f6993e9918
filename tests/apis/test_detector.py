import numpy as np
import pytest
from PIL import Image

from mmseg_istd import Detector
from mmseg_istd.datasets import ISTDDataset, generate_scene
from mmseg_istd.errors import InputError
from mmseg_istd.io.images import write_image
from tests.helpers import GREY, SCENE, write_frames


@pytest.fixture(scope="module")
def detector(trained_run):
    return Detector(trained_run)


def test_finds_the_targets_of_a_new_scene():
    # Released weights, since a model trained here varies with the processor and its threads.
    found = Detector()(SCENE.frame)
    expected = sorted((target.row, target.column) for target in SCENE.targets)
    np.testing.assert_allclose(sorted((t.y, t.x) for t in found.targets), expected, atol=1.5)
    for target in found.targets:
        left, top, right, bottom = target.box
        assert found.mask[top:bottom, left:right].sum() == target.area
        assert found.probability[top:bottom, left:right].max() == target.score


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("14-bit.png", GREY.astype(np.uint16) * 2 + 7000),
        ("14-bit.tiff", GREY.astype(np.uint16) + 16000),
        ("kelvin.tiff", 290 + GREY.astype(np.float32) / 50),
        ("colour.bmp", np.dstack([GREY] * 3)),
        ("alpha é.png", np.dstack([GREY] * 3 + [GREY[::-1]])),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_frame_gives_the_detections_of_its_8_bit_twin(detector, tmp_path, name, twin):
    write_image(tmp_path / name, twin)
    expected = detector(GREY)
    assert expected.targets
    for frame in (twin, tmp_path / name):
        np.testing.assert_array_equal(detector(frame).mask, expected.mask)


def test_training_pipelines_keep_16_bits(tiny_config, tmp_path):
    write_frames(tmp_path, "ab")
    write_image(tmp_path / "images/a.png", GREY[:24, :32])
    write_image(tmp_path / "images/b.png", GREY[:24, :32].astype(np.uint16) + 1000)
    narrow, deep = ISTDDataset(tmp_path, pipeline=tiny_config().test_pipeline)
    np.testing.assert_allclose(deep["inputs"], narrow["inputs"], atol=1e-4)


@pytest.mark.parametrize("size", [(1, 1), (3, 200), (64, 64)])
def test_a_constant_frame_has_no_targets(detector, size):
    found = detector(np.full(size, 77, np.uint8))
    assert found.mask.shape == size and found.targets == []


def test_an_unknown_device_is_named(trained_run):
    with pytest.raises(InputError, match="device 'gpu'"):
        Detector(trained_run, device="gpu")


def test_a_batch_gives_each_frame_its_own_result(detector, tmp_path):
    frames = [np.roll(GREY, 3 * shift, axis=1) for shift in range(5)]
    expected = [detector(frame).targets for frame in frames]
    np.save(tmp_path / "stack.npy", frames)
    write_image(tmp_path / "last.png", frames[-1])
    for batch in (
        np.stack(frames),
        np.stack(frames)[..., None],
        [*frames[:4], tmp_path / "last.png"],
    ):
        assert [found.targets for found in detector(batch)] == expected
    assert [found.targets for found in detector.stream(tmp_path / "stack.npy")] == expected
    with pytest.raises(InputError, match=r"use Detector\.stream"):
        detector(tmp_path / "stack.npy")


def test_any_array_layout_is_taken(detector):
    frozen = GREY.copy()
    frozen.flags.writeable = False
    layouts = GREY.astype(">u2"), GREY[::-1].copy()[::-1], np.asfortranarray(GREY), frozen
    for frame in (*layouts, GREY.astype(np.float16), GREY.astype(np.int64), GREY.tolist()):
        np.testing.assert_array_equal(detector(frame).mask, detector(GREY).mask)


def test_min_area_drops_small_targets_from_the_mask_too(detector, trained_run):
    areas = sorted(target.area for target in detector(GREY).targets)
    for least in (areas[0], areas[0] + 1, areas[-1] + 1):
        found = Detector(trained_run, min_area=least)(GREY)
        kept = [area for area in areas if area >= least]
        assert sorted(t.area for t in found.targets) == kept and found.mask.sum() == sum(kept)


def test_tiles_give_the_targets_of_the_whole_frame(detector, trained_run):
    frame = generate_scene(5, (613, 700), num_targets=(60, 60), contrast=(10, 15)).frame
    tiled = Detector(trained_run, tile_size=64)
    assert len(list(tiled.runtime.footprint.tiles(frame.shape, 64))) > 8
    whole, found = detector(frame), tiled(frame)
    np.testing.assert_allclose(found.probability, whole.probability, atol=1e-5)
    assert [t.box for t in found.targets] == [t.box for t in whole.targets] != []


def test_masked_pixels_and_palettes_are_honoured(detector):
    bordered = np.ma.masked_equal(np.where(np.arange(90) < 2, -9999.0, GREY), -9999)
    assert (
        detector(bordered).targets == detector(bordered.astype("f4").filled(np.nan)).targets != []
    )
    inverted = Image.fromarray(255 - GREY)
    inverted.putpalette(np.arange(255, -1, -1).repeat(3).tolist())
    np.testing.assert_array_equal(detector(inverted).mask, detector(GREY).mask)
