"""The stages of the JDQN paper: arrays in, arrays out.

Images are ``(H, W)`` or ``(H, W, C)`` and free of NaN. Every stage returns maps of the same height
and width, centred on the same pixels, so features stay under their labels.
"""

from mmseg_istd.features.deepjoint import deepjoint_segments
from mmseg_istd.features.kalman import adaptive_kalman_filter
from mmseg_istd.features.lvp import local_vector_pattern
from mmseg_istd.features.meyer import meyer_approximation
from mmseg_istd.features.moments import window_mean, window_moments
from mmseg_istd.features.orb import centroid_orientation, orb_keypoint_map

__all__ = [
    "adaptive_kalman_filter",
    "centroid_orientation",
    "deepjoint_segments",
    "local_vector_pattern",
    "meyer_approximation",
    "orb_keypoint_map",
    "window_mean",
    "window_moments",
]
