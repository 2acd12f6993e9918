"""Seeded infrared-like scenes: sky, clouds, a horizon, ground clutter, sensor noise, targets."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from mmseg_istd.errors import InputError

_MIN_SIDE = 32
_TARGET_RADIUS = 7
_MARGIN = 4
_PEDESTAL_COUNTS, _COUNTS_PER_UNIT = 6000, 20


@dataclass(frozen=True)
class SceneTarget:
    """A target's brightest pixel, and its height there in deviations of the background nearby."""

    row: int
    column: int
    contrast: float


@dataclass(frozen=True)
class Scene:
    """Raw 14-bit counts with and without the targets, and the pixels above half of each peak."""

    frame: NDArray[np.uint16]
    background: NDArray[np.uint16]
    mask: NDArray[np.bool_]
    targets: list[SceneTarget]


def generate_scene(
    seed: int | tuple[int, ...],
    size: tuple[int, int] = (128, 128),
    *,
    num_targets: tuple[int, int] = (0, 3),
    contrast: tuple[float, float] = (4.0, 15.0),
) -> Scene:
    """Draw a scene. Equal arguments give equal scenes.

    Args:
        seed: Seed of the scene.
        size: Height and width.
        num_targets: Least and greatest number of targets. They never touch, so a small frame may
            hold fewer.
        contrast: Range of a target's peak over the standard deviation of the background in the
            15×15 pixels around it.
    """
    if min(size) < _MIN_SIDE:
        raise InputError(f"a scene is at least {_MIN_SIDE} pixels a side, got {size}")
    rng = np.random.default_rng(seed)
    background = _landscape(rng, size) + _sensor_noise(rng, size)
    signal = np.zeros(size)
    mask = np.zeros(size, bool)
    targets = []
    count = int(rng.integers(*num_targets, endpoint=True))
    for row, column in _positions(rng, size, count):
        top, left = max(row - _TARGET_RADIUS, 0), max(column - _TARGET_RADIUS, 0)
        bottom = min(row + _TARGET_RADIUS + 1, size[0])
        right = min(column + _TARGET_RADIUS + 1, size[1])
        window = np.s_[top:bottom, left:right]
        spot = _spot(rng, np.arange(top, bottom)[:, None] - row, np.arange(left, right) - column)
        target = SceneTarget(row, column, float(np.exp(rng.uniform(*np.log(contrast)))))
        signal[window] = spot * target.contrast * background[window].std()
        mask[window] = spot > 0.5
        targets.append(target)
    return Scene(_to_counts(background + signal), _to_counts(background), mask, targets)


def _landscape(rng: np.random.Generator, size: tuple[int, int]) -> NDArray:
    rows, columns = np.ogrid[: size[0], : size[1]]
    sky = rng.uniform(5, 40) * rows / size[0]
    cover = _fractal(rng, size, scale=64, roughness=0.5) - rng.uniform(-0.3, 1.2)
    sky = sky + rng.uniform(5, 35) * np.tanh(np.maximum(cover, 0) * rng.uniform(1, 3))

    # Beyond the frame's height the horizon is out of sight, and the scene is all sky.
    skyline = size[0] * rng.uniform(0.4, 1.4) + rng.uniform(-0.15, 0.15) * columns
    skyline = skyline + rng.uniform(0, 6) * _fractal(rng, (1, size[1]), scale=32, roughness=0.6)
    is_ground = np.clip(rows - skyline, 0, 1)
    ground = rng.uniform(20, 70) + rng.uniform(2, 8) * _fractal(rng, size, scale=16, roughness=0.7)
    for _ in range(int(size[0] * size[1] * rng.uniform(0, 1e-3))):
        corner = rng.integers(0, size[::-1])
        roof = corner + rng.integers((8, 2), (30, 12))
        warmth = float(ground[corner[1], corner[0]] + rng.uniform(-15, 25))
        cv2.rectangle(ground, corner.tolist(), roof.tolist(), (warmth,), cv2.FILLED)
    return cv2.GaussianBlur(sky + is_ground * (ground - sky), (0, 0), 0.7)


def _sensor_noise(rng: np.random.Generator, size: tuple[int, int]) -> NDArray:
    column_stripes = rng.normal(0, rng.uniform(0, 1), size[1])
    return rng.normal(0, rng.uniform(0.5, 1.5), size) + column_stripes


def _fractal(
    rng: np.random.Generator, size: tuple[int, int], scale: int, roughness: float
) -> NDArray:
    """Sum octaves of smooth noise, from ``scale`` pixels down to 2, to unit variance."""
    field, weight = np.zeros(size), 1.0
    while scale >= 2:
        coarse = rng.normal(size=(size[0] // scale + 2, size[1] // scale + 2))
        field += weight * cv2.resize(coarse, size[::-1], interpolation=cv2.INTER_CUBIC)
        scale, weight = scale // 2, weight * roughness
    return (field - field.mean()) / field.std()


def _positions(rng: np.random.Generator, size: tuple[int, int], count: int) -> list[list[int]]:
    chosen: list[list[int]] = []
    for position in rng.integers(_MARGIN, np.subtract(size, _MARGIN), (20 * count, 2)):
        if len(chosen) == count:
            break
        if all(np.abs(position - other).max() > 2 * _TARGET_RADIUS for other in chosen):
            chosen.append(position.tolist())
    return chosen


def _spot(rng: np.random.Generator, rows: NDArray, columns: NDArray) -> NDArray:
    """Sample a turned, elliptical Gaussian whose brightest pixel, at the origin, is 1."""
    rows, columns = rows - rng.uniform(-0.3, 0.3), columns - rng.uniform(-0.3, 0.3)
    angle, width = rng.uniform(0, np.pi), rng.uniform(0.8, 1.8)
    along = (columns * np.cos(angle) + rows * np.sin(angle)) / (width * rng.uniform(1, 1.5))
    across = (rows * np.cos(angle) - columns * np.sin(angle)) / width
    spot = np.exp(-(along**2 + across**2) / 2)
    return spot / spot.max()


def _to_counts(radiance: NDArray) -> NDArray[np.uint16]:
    counts = np.rint(_PEDESTAL_COUNTS + _COUNTS_PER_UNIT * radiance)
    return counts.clip(0, 2**14 - 1).astype(np.uint16)
