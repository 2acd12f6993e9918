import numpy as np
import pytest

from mmseg_istd.visualization.overlay import COLOURS, draw_overlay


def spots(*corners):
    mask = np.zeros((512, 512), bool)
    for row, column in corners:
        mask[row : row + 3, column : column + 3] = True
    return mask


def kinds_in(picture):
    return {kind for kind, colour in COLOURS.items() if (picture == colour).all(axis=2).any()}


def test_a_target_is_ringed_and_magnified_but_not_covered():
    mask = spots((100, 200))
    frame = (7000 + np.random.randint(0, 50, mask.shape) + 900 * mask).astype(np.uint16)
    picture = draw_overlay(frame, mask)
    assert (picture[:512][mask] == 255).all()
    for side in (np.s_[85:99, 201], np.s_[104:118, 201], np.s_[101, 185:199], np.s_[101, 204:218]):
        assert kinds_in(picture[side][None]) == {"target"}
    assert (picture[512:].min(axis=2) > 230).sum() > 40 * mask.sum()


def test_marks_are_coloured_by_outcome():
    truth, predicted = spots((50, 50), (250, 250)), spots((51, 50), (450, 450))
    picture = draw_overlay(np.zeros(truth.shape), predicted, truth)
    found = [kinds_in(picture[at - 30 : at + 30, at - 30 : at + 30]) for at in (50, 250, 450)]
    assert found == [{"hit"}, {"miss"}, {"false alarm"}]


@pytest.mark.parametrize("size", [(1, 1), (2, 700), (700, 2), (60, 60)])
@pytest.mark.parametrize("density", [0, 0.2, 1])
def test_any_frame_can_be_drawn(size, density):
    frame = np.where(np.random.rand(*size) < 0.1, np.nan, 3.0)
    picture = draw_overlay(frame, np.random.rand(*size) < density)
    assert picture.dtype == np.uint8 and max(picture.shape) >= 512
