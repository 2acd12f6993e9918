import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage import measure

from mmseg_istd.components import Components


@given(
    seed=st.integers(0, 999),
    size=st.tuples(st.integers(1, 150), st.integers(1, 150)),
    density=st.sampled_from([0, 0.002, 0.05, 0.4, 1]),
)
def test_agrees_with_scikit_image_in_order(seed, size, density):
    values = np.random.default_rng(seed).random(size)
    mask = values < density
    regions = measure.regionprops(measure.label(mask, connectivity=2), values)
    found = Components.of_mask(mask)
    assert found.count == len(regions)
    assert found.areas.tolist() == [region.area for region in regions]
    assert found.boxes[:, [1, 0, 3, 2]].tolist() == [list(region.bbox) for region in regions]
    assert found.maximum(values[mask]).tolist() == [region.intensity_max for region in regions]
    np.testing.assert_allclose(found.centroids, np.reshape([r.centroid for r in regions], (-1, 2)))
