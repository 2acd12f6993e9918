"""Scaling and principal components of one modality, fitted once and kept in the checkpoint."""

import numpy as np
import torch
from scipy import ndimage
from sklearn.decomposition import PCA
from torch import Tensor, nn

from mmseg_istd.errors import InputError
from mmseg_istd.features import window_mean
from mmseg_istd.io.rasters import has_data

_FIT_PIXELS = 20_000
_CHUNK_VALUES = 2**19
_RANKS = np.linspace(0, 1, 256)
_TINY = 1e-12
_DETAIL_WINDOW = 9


class BandProjection(nn.Module):
    """Turn any number of bands into a short spectrum and an image for the spatial stages.

    Fitting looks at pixel values only, never at a label.

    Args:
        bands: The modality's band count.
        components: The most principal components that the spectrum keeps.
        image_components: How many of those make the image. Each is replaced by its rank in
            ``[0, 1]``, so that outliers and long tails do not flatten the rest.
        whitening: From 0, which keeps the components' relative sizes, to 1, which equalises them.
        unit_length: Split each pixel into its direction and its log length first, so that shade
            and illumination change one value and not all. For reflectance spectra.
        standardise: Give every band the same deviation. Switch it off for bands in one unit where
            a weak band is mostly noise.
        min_detail: Drop bands with less than this share of their deviation inside 9×9 windows.
            A cloudy date in a time series is such a band, and tells only where a pixel lies.
    """

    mean: Tensor
    basis: Tensor
    quantiles: Tensor

    def __init__(
        self,
        bands: int,
        *,
        components: int = 16,
        image_components: int = 3,
        whitening: float = 0.5,
        unit_length: bool = False,
        standardise: bool = True,
        min_detail: float = 0.0,
    ) -> None:
        super().__init__()
        self.bands, self.whitening, self.unit_length = bands, whitening, unit_length
        self.standardise, self.min_detail = standardise, min_detail
        width = bands + unit_length
        self.components = min(components, width)
        self.image_components = min(image_components, self.components)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("basis", torch.zeros(width, self.components))
        self.register_buffer("quantiles", torch.zeros(self.image_components, len(_RANKS)))

    def fit(self, values: np.ndarray) -> None:
        """Fit to an even sample of the ``(H, W, bands)`` raster."""
        rows, columns = np.nonzero(has_data(values))
        if len(rows) <= self.components:
            raise InputError(f"only {len(rows)} pixels have data")
        chosen = np.random.default_rng(0).permutation(len(rows))[:_FIT_PIXELS]
        pixels = values[rows[chosen], columns[chosen]]
        sample = np.ma.masked_invalid(self._split_length(pixels).astype(np.float64))
        mean, deviation = sample.mean(0).filled(0), sample.std(0).filled(0)
        # A constant band gets no weight, so it cannot blow up in a scene where it varies.
        used = deviation > 1e-7 * abs(mean)
        if self.min_detail:
            used[: self.bands] &= _detail_shares(values) >= self.min_detail
            if not used.any():
                raise InputError(f"no band reaches min_detail={self.min_detail}")
        scale = used / np.where(used & self.standardise, deviation, 1)
        self.mean.copy_(torch.from_numpy(mean))
        if scale.any():
            pca = PCA(self.components, svd_solver="covariance_eigh")
            spread = np.sqrt(pca.fit((sample - mean).filled(0) * scale).explained_variance_)
            relative = spread / spread[0]
            gain = np.where(relative > 1e-5, np.maximum(relative, 1e-5) ** -self.whitening, 0)
            self.basis.copy_(
                torch.from_numpy(scale[:, None] * pca.components_.T * gain / spread[0])
            )
        leading = self._project(pixels)[:, : self.image_components]
        self.quantiles.copy_(torch.from_numpy(np.quantile(leading, _RANKS, axis=0).T))

    def forward(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """Return ``spectrum``, ``image`` and ``valid`` maps of the ``(H, W, bands)`` raster."""
        valid = has_data(values)
        scores = self._project_raster(values)
        image = np.zeros((*valid.shape, self.image_components), np.float32)
        for index, quantiles in enumerate(self.quantiles.cpu().numpy()):
            # Tied values take their middle rank.
            levels, tie = np.unique(quantiles, return_inverse=True)
            ranks = np.bincount(tie, _RANKS) / np.bincount(tie)
            image[valid, index] = np.interp(scores[valid, index], levels, ranks)
        if valid.any() and not valid.all():
            # Filling holes from their rim adds no edge for the spatial stages to find.
            nearest = ndimage.distance_transform_edt(
                ~valid, return_distances=False, return_indices=True
            )
            image = image[tuple(nearest)]
        spectrum = np.arcsinh(scores, out=scores)  # Linear near zero, and tames outliers.
        return {"spectrum": spectrum, "image": image, "valid": valid[..., None]}

    def _project_raster(self, values: np.ndarray) -> np.ndarray:
        """Project in strips that lie together in memory. MAT files are column-major."""
        scores = np.empty((*values.shape[:2], self.components), np.float32)
        axis = int(values.strides[0] < values.strides[1])
        source, target = values.swapaxes(0, axis), scores.swapaxes(0, axis)
        step = max(1, _CHUNK_VALUES // source[0].size)
        for start in range(0, len(source), step):
            strip = source[start : start + step]
            projected = self._project(strip.reshape(-1, self.bands))
            target[start : start + step] = projected.reshape(*strip.shape[:2], -1)
        return scores

    def _project(self, pixels: np.ndarray) -> np.ndarray:
        centred = self._split_length(pixels) - self.mean.cpu().numpy()
        centred[np.isnan(centred)] = 0
        return centred @ self.basis.cpu().numpy()

    def _split_length(self, pixels: np.ndarray) -> np.ndarray:
        if not self.unit_length:
            return pixels
        known = ~np.isnan(pixels)
        power = np.square(pixels).sum(1, keepdims=True, where=known)
        length = np.sqrt(power / np.maximum(known.sum(1, keepdims=True, dtype=np.float32), 1))
        length[length < _TINY] = np.nan  # A black pixel has no direction.
        return np.hstack([pixels / length, np.log(length)], dtype=np.float32)


def _detail_shares(values: np.ndarray) -> np.ndarray:
    """Each band's deviation from its local mean, over its whole deviation."""
    shares = np.zeros(values.shape[-1])
    for index, band in enumerate(np.moveaxis(values, -1, 0)):
        known = ~np.isnan(band)
        if known.any() and (deviation := band[known].std()):
            total, weight = (
                window_mean(term.astype(np.float64), _DETAIL_WINDOW)[known]
                for term in (np.nan_to_num(band), known)
            )
            shares[index] = (band[known] - total / weight).std() / deviation
    return shares
