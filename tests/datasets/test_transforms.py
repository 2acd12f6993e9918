import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from mmseg_istd.datasets.transforms import (
    BinarizeMask,
    NormalizeFrame,
    RandomClutter,
    RandomDefectivePixels,
    RandomFlipRotate,
    RandomIntensity,
    RandomTargetCrop,
    RandomTargetFade,
    RandomTargetRemoval,
    RandomZoomRotate,
)
from mmseg_istd.datasets.transforms.removal import remove_targets
from mmseg_istd.errors import InputError


def sample(size, *windows):
    mask = np.zeros(size, np.uint8)
    for window in windows:
        mask[window] = 1
    return dict(img=(np.random.rand(*size) + 5 * mask).astype("f4"), gt_seg_map=mask)


@given(data=st.data(), size=st.tuples(st.integers(3, 90), st.integers(3, 90)))
def test_a_crop_keeps_its_target_whole_and_on_its_label(data, size):
    row, column = (data.draw(st.integers(0, side - 3)) for side in size)
    results = sample(size, np.s_[row : row + 3, column : column + 2])
    results = RandomFlipRotate()(RandomTargetCrop((24, 32), target_prob=1)(results))
    image, mask = results["img"], results["gt_seg_map"]
    assert image.shape == mask.shape == (24, 32)
    assert (mask == 1).sum() == 6
    assert (mask != 255).sum() == min(size[0], 24) * min(size[1], 32)
    np.testing.assert_array_equal((image >= 5)[mask != 255], (mask == 1)[mask != 255])


def test_crops_favour_neither_large_targets_nor_the_centre():
    frame = sample((200, 200), np.s_[50, 50], np.s_[140:150, 140:150])
    masks = [RandomTargetCrop(32, target_prob=1)(dict(frame))["gt_seg_map"] for _ in range(300)]
    places = np.array([np.argwhere(mask)[0] for mask in masks if mask.sum() == 1])
    assert 120 < len(places) < 180
    assert places.min() == 0 and places.max() == 31


def test_crops_go_to_remembered_false_alarms():
    frame = sample((200, 200), np.s_[10, 10])
    frame["img"][150, 60] = -1
    crop = RandomTargetCrop(16, false_alarm_prob=1)
    assert all(
        crop(dict(frame, false_alarms=np.array([[150, 60]])))["img"].min() == -1 for _ in range(20)
    )


def test_all_eight_orientations_occur():
    frame = sample((4, 4))
    seen = {RandomFlipRotate()(dict(frame))["img"].tobytes() for _ in range(100)}
    turns = [np.rot90(frame["img"], count) for count in range(4)]
    assert seen == {view.tobytes() for turn in turns for view in (turn, turn.T)}


def test_intensity_changes_stay_in_their_ranges_and_follow_the_seed():
    ramp = dict(img=np.array([[0, 1]], "f4"))
    change = RandomIntensity(max_gain=2, max_offset=0.5, noise_prob=0)
    offsets, ends = np.concatenate([change(dict(ramp))["img"] for _ in range(300)]).T
    assert np.abs(offsets).max() == pytest.approx(0.49, abs=0.01)
    assert np.abs(np.log2(ends - offsets)).max() == pytest.approx(0.98, abs=0.02)

    def noise(seed):
        np.random.seed(seed)
        return RandomIntensity(1, 0, 0.2, noise_prob=1)(dict(img=np.zeros((50, 50), "f4")))["img"]

    assert 0 < noise(1).std() < 0.21
    assert np.array_equal(noise(1), noise(1)) and not np.array_equal(noise(1), noise(2))


def test_transforms_tolerate_a_missing_mask():
    results = dict(img=np.random.randint(0, 255, (30, 30, 4), np.uint8))
    for step in (BinarizeMask(), NormalizeFrame(), RandomTargetCrop(16), RandomFlipRotate()):
        results = step(results)
    assert RandomIntensity()(results)["img"].shape == (16, 16)


@pytest.mark.parametrize("shape", [(5,), (0, 5), (3, 20, 20), (1, 5, 5, 3)])
def test_arrays_that_are_no_frame_are_refused(shape):
    with pytest.raises(InputError, match="a frame is"):
        NormalizeFrame()(dict(img=np.zeros(shape)))


@pytest.mark.parametrize("bands", [1, 2, 3, 5])
def test_bands_are_averaged(bands):
    frame = np.random.rand(20, 30, bands)
    averaged, grey = (NormalizeFrame()(dict(img=img))["img"] for img in (frame, frame.mean(2)))
    np.testing.assert_allclose(averaged, grey, atol=1e-5)


def test_defects_are_single_pixels_that_leave_the_labels_and_the_cache_alone():
    image, mask = np.zeros((200, 200), np.float32), np.zeros((200, 200), np.uint8)
    spoil = RandomDefectivePixels(prob=1, max_count=5, sizes=(2, 4))
    results = [spoil(dict(img=image, gt_seg_map=mask))["img"] for _ in range(50)]
    defects = [result[result != 0] for result in results]
    assert {len(sizes) for sizes in defects} == {1, 2, 3, 4, 5}
    sizes = np.concatenate(defects)
    assert abs(sizes).min() >= 2 and abs(sizes).max() <= 4 and sizes.min() < 0 < np.median(sizes)
    assert not image.any() and not mask.any()


def test_a_removed_target_leaves_its_background_and_points_to_the_next_brightest_spot():
    rows, columns = np.mgrid[:60, :80]
    background = (0.01 * rows + 0.02 * columns).astype(np.float32)
    background[45:48, 60:63] += 0.5
    glow = 5 * np.exp(-((rows - 20) ** 2 + (columns - 30) ** 2) / 4, dtype=np.float32)
    frame = dict(img=background + glow, gt_seg_map=(glow > 2).astype(np.uint8))
    results = RandomTargetRemoval(prob=1)(frame)
    np.testing.assert_allclose(
        results["img"], NormalizeFrame()({"img": background})["img"], atol=0.1
    )
    assert not results["gt_seg_map"].any() and results["false_alarms"].tolist() == [[46, 61]]


@pytest.mark.parametrize("seed", range(20))
def test_zooming_keeps_labels_and_false_alarms_on_their_pixels(seed):
    np.random.seed(seed)
    image, mask = np.zeros((90, 140), "f4"), np.zeros((90, 140), np.uint8)
    image[40:46, 60:69] = mask[40:46, 60:69] = 1
    image[28:33, 73:78] = -1
    frame = dict(img=image, gt_seg_map=mask, false_alarms=np.array([[30, 75], [0, 0]]))
    results = RandomZoomRotate(prob=1)(frame)
    image, mask = results["img"], results["gt_seg_map"]
    assert image.shape == mask.shape == (90, 140) and image.dtype == np.float32
    assert mask.sum() > 0.4 * 54
    assert image[mask == 1].min() > 0.3 and image[mask == 0].max() < 0.7
    assert image[tuple(results["false_alarms"][0])] < -0.9
    assert (results["false_alarms"] >= 0).all() and (results["false_alarms"] < (90, 140)).all()


def test_zooming_scales_a_targets_area_by_the_square():
    frame = sample((120, 120), np.s_[55:65, 55:65])
    zoom = RandomZoomRotate(prob=1, zooms=(1.5, 1.5))
    areas = [zoom(dict(frame))["gt_seg_map"].sum() for _ in range(20)]
    assert np.mean(areas) == pytest.approx(225, rel=0.04)


def test_zooming_keeps_the_label_of_a_single_pixel():
    image = np.zeros((40, 50), "f4")
    image[20, 24] = 1
    zoom = RandomZoomRotate(prob=1)
    for _ in range(50):
        results = zoom(dict(img=image, gt_seg_map=image.astype(np.uint8)))
        # Farther out lie its mirror images.
        near = np.s_[14:27, 18:31]
        labelled = np.argwhere(results["gt_seg_map"][near])
        peak = np.unravel_index(results["img"][near].argmax(), (13, 13))
        assert len(labelled) and np.abs(labelled - peak).max() <= 1


def test_zooming_an_empty_frame_adds_no_label():
    frame = dict(img=np.zeros((40, 50), "f4"), gt_seg_map=np.zeros((40, 50), np.uint8))
    assert not RandomZoomRotate(prob=1)(frame)["gt_seg_map"].any()


@pytest.mark.parametrize("side", [1, 9, 400])
def test_a_removed_target_is_the_inverse_cube_mean_of_its_rim(side):
    frame = np.random.normal(size=(side + 30, side + 40)).astype("f4")
    mask = np.zeros(frame.shape, bool)
    mask[15 : 15 + side, 20 : 20 + side] = True
    filled = remove_targets(frame, mask)
    hole = filled != frame
    rim = ndimage.binary_dilation(hole, iterations=2) & ~hole
    for point in ((15, 20), (15 + side // 2, 20 + side // 3)):
        weights = np.linalg.norm(np.argwhere(rim) - point, axis=1) ** -3
        assert filled[point] == pytest.approx(np.average(frame[rim], weights=weights), abs=1e-5)


def test_fading_scales_a_target_against_its_background_alone():
    ramp = np.tile(np.linspace(0, 1, 64, dtype="f4"), (64, 1))
    mask = np.zeros((64, 64), np.uint8)
    mask[30:33, 30:33] = 1
    results = RandomTargetFade(prob=1, gains=(0.25, 0.25))(dict(img=ramp + mask, gt_seg_map=mask))
    image = results["img"]
    in_ramps = (image - image[0, 0]) / (image[0, -1] - image[0, 0])
    np.testing.assert_allclose(in_ramps, ramp + 0.25 * mask, atol=0.03)
    assert results["gt_seg_map"].sum() == 9


def test_clutter_stays_off_targets_and_labels():
    mask = np.zeros((96, 96), np.uint8)
    mask[40:44, 50:53] = 1
    frame = dict(img=np.zeros((96, 96), "f4"), gt_seg_map=mask)
    drawn = np.array([RandomClutter(prob=1)(dict(frame))["img"] for _ in range(100)])
    assert drawn.dtype == np.float32 and not frame["img"].any() and mask.sum() == 12
    assert np.abs(drawn[:, mask == 1]).max() < 0.01
    assert (np.abs(drawn).max((1, 2)) > 0.2).mean() > 0.6
    assert drawn.min() < -1 and drawn.max() > 1
