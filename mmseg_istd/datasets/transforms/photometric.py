"""Intensity changes for normalised frames."""

import math

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmseg.registry import TRANSFORMS
from numpy.typing import NDArray

from mmseg_istd.errors import InputError


@TRANSFORMS.register_module()
class RandomIntensity(BaseTransform):
    """Vary contrast, level and sensor noise.

    Put it after ``NormalizeFrame``, which would undo the first two. Sizes are in that transform's
    unit, which is about the standard deviation of a cluttered frame.

    Args:
        max_gain: The gain is log-uniform between this and its inverse.
        max_offset: The offset is uniform within this of zero.
        max_noise: The deviation of added Gaussian noise is uniform up to this.
        noise_prob: Share of frames that get noise.
    """

    def __init__(
        self,
        max_gain: float = 1.5,
        max_offset: float = 0.5,
        max_noise: float = 0.1,
        noise_prob: float = 0.3,
    ) -> None:
        if max_gain < 1:
            raise InputError(f"max_gain must be 1 or more, got {max_gain}")
        self.max_gain, self.max_offset = max_gain, max_offset
        self.max_noise, self.noise_prob = max_noise, noise_prob

    def transform(self, results: dict) -> dict:
        image = normalized_frame(results, self)
        gain = log_uniform((1 / self.max_gain, self.max_gain))
        image = image * gain + np.random.uniform(-self.max_offset, self.max_offset)
        if np.random.random() < self.noise_prob:
            # OpenCV draws several times faster than NumPy's global generator, which seeds it.
            cv2.setRNGSeed(np.random.randint(2**31))
            noise = np.empty(image.size, np.float32)
            cv2.randn(noise, np.zeros(1), np.random.uniform(0, self.max_noise, 1))
            image += noise.reshape(image.shape)
        results["img"] = image
        return results


@TRANSFORMS.register_module()
class RandomDefectivePixels(BaseTransform):
    """Make single pixels hot or dead, so that a model learns that they are not targets.

    A real target is spread by the optics, and a defect is not. Put it after ``NormalizeFrame``.

    Args:
        prob: Share of frames that get defects.
        max_count: Their number is uniform from 1 to this.
        sizes: Range of the log-uniform size of a defect, in ``NormalizeFrame``'s unit.
    """

    def __init__(
        self, prob: float = 0.3, max_count: int = 8, sizes: tuple[float, float] = (1.0, 16.0)
    ) -> None:
        self.prob, self.max_count, self.sizes = prob, max_count, sizes

    def transform(self, results: dict) -> dict:
        if np.random.random() < self.prob:
            image = results["img"] = normalized_frame(results, self).copy()
            count = np.random.randint(1, self.max_count + 1)
            sizes = np.array([log_uniform(self.sizes) for _ in range(count)])
            signs = np.random.choice((1, 1, 1, -1), count)
            image.flat[np.random.randint(image.size, size=count)] += signs * sizes
        return results


def log_uniform(limits: tuple[float, float]) -> float:
    """Draw a factor between two positive limits, each ratio as likely as any other."""
    low, high = map(math.log, limits)
    return math.exp(np.random.uniform(low, high))


def normalized_frame(results: dict, step: BaseTransform) -> NDArray[np.float32]:
    """Return the frame for a step that works in ``NormalizeFrame``'s unit."""
    if (dtype := results["img"].dtype) != np.float32:
        raise InputError(f"{type(step).__name__} got {dtype}; put NormalizeFrame before it")
    return results["img"]
