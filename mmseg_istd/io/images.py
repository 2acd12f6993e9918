"""Frames, masks and probability maps as files."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike, atomic_path

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff"})

# SIRST publishes this mask enlarged. A nearest-neighbour resize gives its authors' correction.
_KNOWN_MISFITS = {("Misc_111", (400, 592), (220, 325))}


def read_image(path: PathLike) -> NDArray:
    """Decode a file at its own bit depth, as ``(H, W)`` or as ``(H, W, C)`` in BGR order."""
    try:
        # Unlike cv2.imread, this opens non-ASCII paths on Windows.
        encoded = np.fromfile(path, np.uint8)
        image = cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED) if encoded.size else None
    except FileNotFoundError:
        raise MissingInputError(f"{path} does not exist") from None
    except (OSError, cv2.error) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if image is None:
        raise InputError(f"cannot read {path}: it is damaged or is not an image")
    return image


def write_image(path: PathLike, image: NDArray) -> None:
    """Encode a grey or BGR image in the format of the path's suffix."""
    with atomic_path(path) as partial:
        cv2.imencode(Path(path).suffix, image)[1].tofile(partial)


def write_mask(path: PathLike, mask: NDArray[np.bool_]) -> None:
    write_image(path, mask.view(np.uint8) * np.uint8(255))


def drop_alpha(image: NDArray) -> NDArray:
    """Return the colour channels of an ``(H, W)`` or ``(H, W, C)`` image as ``(H, W, 1 or 3)``."""
    if image.ndim not in (2, 3) or image.size == 0 or image[0, 0].size > 4:
        raise InputError(
            f"a frame is (height, width) or (height, width, 1 to 4 channels), got {image.shape}"
        )
    image = np.atleast_3d(image)
    return image[..., :3] if image.shape[2] >= 3 else image[..., :1]


def read_mask(path: PathLike, frame_shape: tuple[int, ...] | None = None) -> NDArray[np.bool_]:
    """Read a ground-truth mask, cutting soft edges at half of full scale.

    0/1, 0/255, 0/65535, colour, palette and 1-bit files give the same labels.

    Args:
        path: The mask file.
        frame_shape: Shape of the frame that the mask must fit.
    """
    values = _read_plane(path)
    peak = values.max()
    mask = values > _full_scale(peak) / 2
    if peak != 0 and not mask.any():
        raise InputError(
            f"{path} has values up to {peak}, which mark neither background nor target; "
            "save targets as 1 or 255 on a background of 0"
        )
    if frame_shape is None or mask.shape == (size := frame_shape[:2]):
        return mask
    if (Path(path).stem.removesuffix("_pixels0"), mask.shape, size) in _KNOWN_MISFITS:
        return cv2.resize(mask.view(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST) > 0
    raise InputError(
        f"{path} is {mask.shape[1]}×{mask.shape[0]} but should match a frame of {size[1]}×{size[0]}"
    )


def prediction_scale(paths: Iterable[PathLike]) -> int:
    """Return the integer that means certainty in a set of predictions: 1, 255 or 65535.

    One file cannot tell: a map that peaks at 1 is a 0/1 mask or a nearly empty probability map.
    """
    scale = 1
    for path in paths:
        values = _read_plane(path)
        if values.dtype.kind == "f":
            break
        scale = max(scale, _full_scale(values.max()))
        if scale >= np.iinfo(values.dtype).max:
            break
    return scale


def read_probability(path: PathLike, scale: int) -> NDArray[np.float32]:
    """Read a predicted mask or probability map. ``scale`` applies to integer files."""
    values = _read_plane(path)
    probability = values.astype(np.float32)
    if values.dtype.kind != "f":
        probability /= scale
    if not (probability.min() >= 0 and probability.max() <= 1):
        raise InputError(
            f"{path} has values from {values.min()} to {values.max()}; predictions are floats in "
            "0 to 1 (apply the sigmoid to logits) or integers of one bit depth throughout"
        )
    return probability


def _read_plane(path: PathLike) -> NDArray:
    if Path(path).suffix.lower() != ".npy":
        colours = drop_alpha(read_image(path))
        return colours[..., 0] if colours.shape[2] == 1 else colours.max(axis=2)
    try:
        values = np.load(path)
    except (OSError, ValueError, EOFError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    values = values.squeeze() if values.ndim > 2 else values
    if values.ndim != 2 or values.size == 0 or values.dtype.kind not in "biuf":
        raise InputError(f"{path} holds {values.dtype} of shape {values.shape}, not one map")
    return values.view(np.uint8) if values.dtype == bool else values


def _full_scale(peak: float) -> int:
    return 1 if peak <= 1 else 255 if peak <= 255 else 65535
