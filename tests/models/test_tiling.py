import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from mmseg.registry import MODELS

from mmseg_istd.apis.config import load_config
from mmseg_istd.models.tiling import Footprint, footprint
from tests.helpers import PAPER_CONFIG, randomize

SMALL = {
    "model.backbone": dict(stem_channels=4, stage_channels=(4, 4), with_contrast=True),
    "model.neck.in_channels": (4, 4, 4),
    "model.decode_head.in_channels": 4,
}


def build(options):
    return randomize(MODELS.build(load_config(PAPER_CONFIG, SMALL | options).model)).eval()


@given(
    shape=st.tuples(st.integers(1, 900), st.integers(1, 900)),
    multiple=st.sampled_from([1, 8, 32]),
    reach=st.integers(20, 300),
    side=st.integers(1, 800),
)
def test_tiles_cover_each_pixel_once_with_a_halo_around_it(shape, multiple, reach, side):
    layout, cover = Footprint(multiple, reach), np.zeros(shape, int)
    for window, in_tile, in_frame in layout.tiles(shape, side):
        cover[window][in_tile] += 1
        for whole, kept, length in zip(window, in_frame, shape, strict=True):
            assert whole.start % multiple == 0
            assert whole.start <= max(kept.start - layout.halo, 0)
            assert whole.stop >= kept.stop + layout.halo
            assert min(whole.stop, length) - whole.start <= max(side, 3 * layout.halo)
        assert cover[in_frame].all()
    assert (cover == 1).all()


@pytest.mark.parametrize(("wavelet", "levels"), [("haar", 3), ("db4", 1), ("db4", 2)])
def test_no_gradient_comes_from_beyond_the_reach_and_shifts_commute(wavelet, levels):
    model = build({"model.backbone.wt_type": wavelet, "model.backbone.wt_levels": levels}).double()
    layout = footprint(model)
    x = torch.randn(1, 1, 8, 1024, dtype=torch.float64, requires_grad=True)
    logits = model(x)
    logits[..., 512 : 512 + layout.multiple].sum().backward()
    columns = x.grad.abs().sum(2).flatten().nonzero()
    assert (
        512 - layout.reach <= columns.min() and columns.max() < 512 + layout.multiple + layout.reach
    )
    shifted = model(x[..., layout.multiple :])
    torch.testing.assert_close(shifted[..., 512 - layout.multiple], logits[..., 512])


def test_a_model_that_sees_the_whole_frame_is_not_tiled():
    assert footprint(build({"model.neck.norm_cfg": dict(type="GN", num_groups=2)})) is None
