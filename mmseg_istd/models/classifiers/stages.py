"""The transforms of a ``scene_pipeline``, which runs once for each modality of a scene.

They share a dict of ``(H, W, C)`` arrays. It starts with ``image``, the modality's leading
components in ``[0, 1]``, which the filters replace. The others add the maps that a JDQN reads:
``context``, ``lvp``, ``orb`` and ``moments``.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS

from mmseg_istd import features
from mmseg_istd.errors import InputError

Maps = dict[str, np.ndarray]
MAX_WINDOW = 255


class _Stage(BaseTransform):
    """Passes its options on to a function of :mod:`mmseg_istd.features`."""

    shown = "image"  # The map that stands for the stage in a picture.

    def __init__(self, **options: Any) -> None:
        self.options = options


class _WindowStage(_Stage):
    def __init__(self, window: int = 7, **options: Any) -> None:
        super().__init__(**options)
        self.window = _checked_window(window)


@TRANSFORMS.register_module()
class PatchStatistics(_Stage):
    """Describe each pixel's patch by the mean, deviation and roughness of nested windows.

    Roughness is the mean distance of a pixel from its own 3×3 mean. None of the three depends on
    which way a field's rows run.

    Args:
        windows: Their sides, over ``image``.
        spectrum_windows: Sides of further windows, which give the mean of the whole ``spectrum``.
    """

    shown = "context"

    def __init__(
        self, windows: Sequence[int] = (3, 7, 15), spectrum_windows: Sequence[int] = ()
    ) -> None:
        super().__init__()
        self.windows = _checked_windows(windows)
        self.spectrum_windows = _checked_windows(spectrum_windows)

    def transform(self, maps: Maps) -> Maps:
        image = maps["image"].astype(np.float64)
        detail = np.abs(image - features.window_mean(image, 3))
        statistics = []
        for window in self.windows:
            mean, power, roughness = (
                features.window_mean(term, window) for term in (image, image**2, detail)
            )
            deviation = np.sqrt(np.maximum(power - mean**2, 0))
            statistics.append(np.dstack([mean, deviation, roughness]).astype(np.float32))
        for window in self.spectrum_windows:
            # The spectrum is zero where there is no data.
            known = features.window_mean(maps["valid"].astype(np.float32), window)
            total = features.window_mean(maps["spectrum"], window)
            statistics.append(np.divide(total, np.maximum(known, window**-2), out=total))
        return add_context(maps, *statistics)


@TRANSFORMS.register_module()
class AdaptiveKalmanFilter(_Stage):
    """Denoise ``image``."""

    def transform(self, maps: Maps) -> Maps:
        return maps | {"image": features.adaptive_kalman_filter(maps["image"], **self.options)}


@TRANSFORMS.register_module()
class MeyerTransform(_Stage):
    """Replace ``image`` by its LL band."""

    def transform(self, maps: Maps) -> Maps:
        return maps | {"image": features.meyer_approximation(maps["image"], **self.options)}


@TRANSFORMS.register_module()
class DeepJointSegmentation(_WindowStage):
    """Add ``segments``, and to the context each pixel's segment and their shares of its window."""

    shown = "segments"

    def __init__(self, segments: int = 3, **options: Any) -> None:
        super().__init__(**options)
        self.segments = segments

    def transform(self, maps: Maps) -> Maps:
        segments = features.deepjoint_segments(_grey(maps), segments=self.segments, **self.options)
        one_hot = np.eye(self.segments, dtype=np.float32)[segments]
        shares = features.window_mean(one_hot, self.window)
        return add_context(maps, one_hot, shares) | {"segments": segments[..., None]}


@TRANSFORMS.register_module()
class LocalVectorPattern(_WindowStage):
    """Add ``lvp``: how often each of the pattern's 32 bits is set in the window."""

    shown = "lvp_texture"

    def transform(self, maps: Maps) -> Maps:
        codes = features.local_vector_pattern(_grey(maps))
        bits = np.unpackbits(codes, axis=-1).astype(np.float32)
        shares = features.window_mean(bits, self.window)
        return maps | {"lvp": shares, "lvp_texture": codes / np.float32(255)}


@TRANSFORMS.register_module()
class ORBFeatures(_WindowStage):
    """Add ``orb``: the window's keypoint density and mean orientation."""

    shown = "orb"

    def transform(self, maps: Maps) -> Maps:
        grey = _grey(maps)
        orientation = features.centroid_orientation(grey, **self.options)
        texture = np.dstack([features.orb_keypoint_map(grey), orientation])
        return maps | {"orb": features.window_mean(texture, self.window), "orb_texture": texture}


@TRANSFORMS.register_module()
class TextureMoments(_WindowStage):
    """Add ``moments``: five for each LVP and ORB map, or for ``image`` if both are off."""

    shown = "moments"

    def transform(self, maps: Maps) -> Maps:
        textures = [maps[key] for key in ("lvp_texture", "orb_texture") if key in maps]
        planes = np.moveaxis(np.dstack(textures or [maps["image"]]), -1, 0)
        moments = [features.window_moments(plane, size=self.window) for plane in planes]
        return maps | {"moments": np.dstack(moments)}


def _grey(maps: Maps) -> np.ndarray:
    """The first component in 8-bit grey levels."""
    return maps["image"][..., 0] * 255


def add_context(maps: Maps, *added: np.ndarray) -> Maps:
    earlier = [maps["context"]] if "context" in maps else []
    return maps | {"context": np.dstack([*earlier, *added])}


def _checked_windows(sizes: Iterable[int]) -> list[int]:
    if not isinstance(sizes, Iterable):
        raise InputError(f"windows are a list of sides, such as [3] or [], not {sizes!r}")
    return [_checked_window(size) for size in sizes]


def _checked_window(size: int) -> int:
    if not isinstance(size, int) or size % 2 == 0 or not 1 <= size <= MAX_WINDOW:
        raise InputError(f"a window must be odd and from 1 to {MAX_WINDOW} pixels, not {size!r}")
    return size
