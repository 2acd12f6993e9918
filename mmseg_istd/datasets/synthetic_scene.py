"""A generated land-cover scene in which no single modality tells all classes apart."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage

from mmseg_istd.datasets.scene_splits import UNLABELLED
from mmseg_istd.io.rasters import Raster, Scene

_FIELD_AREA = 200
_LABELS_PER_CLASS = 250


def generate_land_cover(
    shape: tuple[int, int], bands: Mapping[str, int], num_classes: int, *, seed: int = 0
) -> tuple[Scene, np.ndarray]:
    """Return a patchwork of fields, and sparse class indices that are negative elsewhere.

    A class has a smooth spectrum and a grain in each modality. With several modalities, each
    gives one pair of classes the same of both, so only their fusion can be right everywhere.
    """
    generator = np.random.default_rng(seed)
    area = shape[0] * shape[1]
    fields = min(area, max(area // _FIELD_AREA, num_classes))
    seeds = np.full(shape, UNLABELLED)
    seeds.flat[generator.choice(area, fields, replace=False)] = np.arange(fields) % num_classes
    truth = seeds[tuple(ndimage.distance_transform_edt(seeds < 0, return_indices=True)[1])]

    modalities = {}
    for index, (name, count) in enumerate(bands.items()):
        looks = np.arange(num_classes)
        if len(bands) > 1 and num_classes > 2:
            looks[(index + 1) % num_classes] = index % num_classes
        spectra = generator.normal(size=(num_classes, count))
        spectra = ndimage.gaussian_filter1d(spectra, 0.1 + count / 20, axis=1)
        spectra = (spectra / spectra.std()).astype(np.float32)
        grain = generator.permutation(np.linspace(0.4, 1.2, num_classes, dtype=np.float32))
        values = generator.standard_normal((*shape, count), np.float32)
        for row, classes in zip(values, looks[truth], strict=True):
            row *= grain[classes, None]
            row += spectra[classes]
        modalities[name] = Raster(values)

    labelled = generator.random(shape) < _LABELS_PER_CLASS * num_classes / area
    return Scene(modalities), np.where(labelled, truth, UNLABELLED)
