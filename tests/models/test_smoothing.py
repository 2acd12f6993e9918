import itertools

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from mmseg_istd.models.classifiers.smoothing import diffuse


def maps_of(spectrum):
    valid = np.isfinite(spectrum).all(-1, keepdims=True)
    return dict(spectrum=np.where(valid, spectrum, 0).astype(np.float32), valid=valid)


def transition_matrix(spectra):
    """One step as a random walk on the pixel graph, built pair by pair."""
    cells = list(np.ndindex(spectra[0].shape[:2]))
    pairs = [
        (a, b) for a, b in itertools.combinations(cells, 2) if np.hypot(*np.subtract(a, b)) == 1
    ]
    distances = np.ma.masked_invalid(
        [[((s[a] - s[b]) ** 2).sum() for a, b in pairs] for s in spectra]
    )
    weights = np.ma.exp(-(distances / distances.mean(1, keepdims=True)).mean(0)).filled(0) / 5
    matrix = np.zeros((len(cells), len(cells)))
    for (a, b), weight in zip(pairs, weights, strict=True):
        matrix[cells.index(a), cells.index(b)] = matrix[cells.index(b), cells.index(a)] = weight
    return matrix + np.diag(1 - matrix.sum(1))


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 5), st.integers(2, 6), st.integers(1, 6))
def test_diffusion_is_a_random_walk_between_pixels_with_data(seed, height, width, steps):
    generator = np.random.default_rng(seed)
    spectra = [generator.normal(0, size, (height, width, size)) for size in (1, 4)]
    for spectrum in spectra:
        spectrum[generator.random((height, width)) < 0.3] = np.nan
    probabilities = generator.dirichlet(np.ones(3), (height, width)).astype(np.float32)
    walk = np.linalg.matrix_power(transition_matrix(spectra), steps)
    expected = (walk @ probabilities.reshape(-1, 3)).reshape(probabilities.shape)
    is_empty = np.isnan(spectra[0][..., 0]) & np.isnan(spectra[1][..., 0])
    probabilities[is_empty] = expected[is_empty] = np.nan
    found = diffuse(probabilities, [maps_of(spectrum) for spectrum in spectra], steps)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_a_road_of_one_pixel_survives_and_a_stray_pixel_does_not():
    road = np.tile(np.arange(15) == 7, (15, 1))
    mapped = road.copy()
    mapped[3, 3] = True
    spectrum = road[..., None] + np.random.default_rng(0).normal(0, 0.05, (15, 15, 1))
    modalities = [maps_of(spectrum), maps_of(np.zeros((15, 15, 1)))]
    found = diffuse(np.eye(2, dtype=np.float32)[mapped.astype(int)], modalities, 10)
    np.testing.assert_array_equal(found.argmax(-1), road)
