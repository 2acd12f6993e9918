"""Scaling and principal components of one modality, fitted once and kept in the checkpoint."""

from collections.abc import Callable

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
_RANK_DEVIATION = 12**-0.5
_KNEE = 0.2  # The share of a band's median size below which its log scale turns linear.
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
        log_scale: Take logarithms first, so that shade adds the same to every band and dark
            surfaces differ as much as bright ones. Small and negative values are safe (arcsinh).
        standardise: Give every band the same deviation. Switch it off for bands in one unit where
            a weak band is mostly noise.
        min_detail: Drop bands with less than this share of their deviation inside 9×9 windows.
            A cloudy date in a time series is such a band, and tells only where a pixel lies.
        min_deviation: Drop bands whose deviation is below this share of the median band's. An
            overcast date is nearly flat, and scaling would blow up the texture of its clouds.
        keep_bands: Make the spectrum of each band's rank, and not of components. It keeps the
            weak differences that few components lose, but takes memory for every band.
    """

    mean: Tensor
    basis: Tensor
    quantiles: Tensor
    band_quantiles: Tensor
    knees: Tensor

    def __init__(
        self,
        bands: int,
        *,
        components: int = 16,
        image_components: int = 3,
        whitening: float = 0.5,
        unit_length: bool = False,
        log_scale: bool = False,
        standardise: bool = True,
        min_detail: float = 0.0,
        min_deviation: float = 0.0,
        keep_bands: bool = False,
    ) -> None:
        super().__init__()
        for name, flag in {"log_scale": log_scale, "keep_bands": keep_bands}.items():
            if flag not in (False, True):
                raise InputError(f"{name} is True or False, not {flag!r}")
        if not isinstance(min_deviation, int | float) or not min_deviation >= 0:
            raise InputError(f"min_deviation must be a number from 0, not {min_deviation!r}")
        if unit_length and log_scale:
            raise InputError("unit_length and log_scale both take out shade; choose one")
        self.bands, self.whitening = bands, whitening
        self.unit_length, self.log_scale = unit_length, log_scale
        self.standardise, self.min_detail = standardise, min_detail
        self.min_deviation, self.keep_bands = min_deviation, keep_bands
        width = bands + unit_length
        self.components = min(components, width)
        self.image_components = min(image_components, self.components)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("basis", torch.zeros(width, self.components))
        self.register_buffer("quantiles", torch.zeros(self.image_components, len(_RANKS)))
        if log_scale:
            self.register_buffer("knees", torch.ones(bands))
        if keep_bands:
            self.register_buffer("band_quantiles", torch.zeros(width, len(_RANKS)))

    def fit(self, values: np.ndarray) -> None:
        """Fit to an even sample of the ``(H, W, bands)`` raster."""
        rows, columns = np.nonzero(has_data(values))
        if len(rows) <= self.components:
            raise InputError(f"only {len(rows)} pixels have data")
        chosen = np.random.default_rng(0).permutation(len(rows))[:_FIT_PIXELS]
        pixels = values[rows[chosen], columns[chosen]]
        if self.log_scale:
            sizes = np.ma.masked_equal(np.ma.masked_invalid(abs(pixels)), 0)
            self.knees.copy_(torch.from_numpy(_KNEE * np.ma.median(sizes, axis=0).filled(1)))
        sample = np.ma.masked_invalid(self._rescale(pixels).astype(np.float64))
        mean, deviation = sample.mean(0).filled(0), sample.std(0).filled(0)
        # A constant band gets no weight, so it cannot blow up in a scene where it varies.
        used = deviation > 1e-7 * abs(mean)
        varying = used[: self.bands]
        if varying.any() and (self.min_detail or self.min_deviation):
            varying &= self._clear_bands(values, pixels)
            if not varying.any():
                raise InputError(
                    f"no band reaches min_detail={self.min_detail} and "
                    f"min_deviation={self.min_deviation}"
                )
        if self.keep_bands:
            # A dropped band gets equal quantiles, which give every value the middle rank.
            kept = np.where(used, sample.filled(np.nan), 0)
            self.band_quantiles.copy_(torch.from_numpy(np.nanquantile(kept, _RANKS, axis=0).T))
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
        scores = _by_strips(self._project, values, self.components)
        image = np.zeros((*valid.shape, self.image_components), np.float32)
        for index, quantiles in enumerate(self.quantiles.cpu().numpy()):
            image[valid, index] = _rank(scores[valid, index], quantiles)
        if valid.any() and not valid.all():
            # Filling holes from their rim adds no edge for the spatial stages to find.
            nearest = ndimage.distance_transform_edt(
                ~valid, return_distances=False, return_indices=True
            )
            image = image[tuple(nearest)]
        if self.keep_bands:
            spectrum = _by_strips(self._rank_bands, values, len(self.band_quantiles))
        else:
            spectrum = np.arcsinh(scores, out=scores)  # Linear near zero, and tames outliers.
        return {"spectrum": spectrum, "image": image, "valid": valid[..., None]}

    def _clear_bands(self, values: np.ndarray, sample: np.ndarray) -> np.ndarray:
        deviation = np.ma.masked_invalid(sample.astype(np.float64)).std(0).filled(0)
        typical = np.median(deviation[deviation > 0]) if deviation.any() else 0
        clear = deviation >= self.min_deviation * typical
        return clear & (_detail_shares(values) >= self.min_detail) if self.min_detail else clear

    def _rank_bands(self, pixels: np.ndarray) -> np.ndarray:
        """Ranks with zero mean and unit deviation. A missing value takes the middle one."""
        pairs = zip(self._rescale(pixels).T, self.band_quantiles.cpu().numpy(), strict=True)
        ranks = np.column_stack([_rank(band, quantiles) for band, quantiles in pairs])
        return np.nan_to_num((ranks - 0.5) / _RANK_DEVIATION)

    def _project(self, pixels: np.ndarray) -> np.ndarray:
        centred = self._rescale(pixels) - self.mean.cpu().numpy()
        centred[np.isnan(centred)] = 0
        return centred @ self.basis.cpu().numpy()

    def _rescale(self, pixels: np.ndarray) -> np.ndarray:
        if self.log_scale:
            return np.arcsinh(pixels / self.knees.cpu().numpy())
        if not self.unit_length:
            return pixels
        known = ~np.isnan(pixels)
        power = np.square(pixels).sum(1, keepdims=True, where=known)
        length = np.sqrt(power / np.maximum(known.sum(1, keepdims=True, dtype=np.float32), 1))
        length[length < _TINY] = np.nan  # A black pixel has no direction.
        return np.hstack([pixels / length, np.log(length)], dtype=np.float32)


def _by_strips(
    convert: Callable[[np.ndarray], np.ndarray], values: np.ndarray, channels: int
) -> np.ndarray:
    """Convert pixels in strips that lie together in memory. MAT files are column-major."""
    converted = np.empty((*values.shape[:2], channels), np.float32)
    axis = int(values.strides[0] < values.strides[1])
    source, target = values.swapaxes(0, axis), converted.swapaxes(0, axis)
    step = max(1, _CHUNK_VALUES // source[0].size)
    for start in range(0, len(source), step):
        strip = source[start : start + step]
        pixels = convert(strip.reshape(-1, values.shape[-1]))
        target[start : start + step] = pixels.reshape(*strip.shape[:2], -1)
    return converted


def _rank(values: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Each value's place from 0 to 1. Tied values take their middle rank."""
    levels, tie = np.unique(quantiles, return_inverse=True)
    return np.interp(values, levels, np.bincount(tie, _RANKS) / np.bincount(tie))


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
