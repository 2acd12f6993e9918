"""Frames, masks and probability maps as files."""

import hashlib
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io.files import PathLike, atomic_path
from mmseg_istd.io.tiff import TIFF_SUFFIXES, inspect_tiff

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".tif", ".tiff"})

SIRST_MASK_ENDING = "_pixels0"

# SIRST publishes this mask enlarged. A nearest-neighbour resize gives its authors' correction.
_KNOWN_MISFITS = {("Misc_111", (400, 592), (220, 325))}


def read_image(path: PathLike) -> NDArray:
    """Decode a file at its own bit depth, as ``(H, W)`` or as ``(H, W, C)`` in BGR order."""
    if Path(path).suffix.lower() in TIFF_SUFFIXES and Path(path).is_file():
        inspect_tiff(path)
    try:
        # Unlike cv2.imread, this opens non-ASCII paths on Windows.
        encoded = np.fromfile(path, np.uint8)
        pages = (
            cv2.imdecodemulti(encoded, cv2.IMREAD_UNCHANGED, range=(0, 2))[1]
            if encoded.size
            else ()
        )
    except FileNotFoundError:
        raise MissingInputError(f"{path} does not exist") from None
    except (OSError, cv2.error) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not pages:
        raise InputError(f"cannot read {path}: it is damaged or is not an image")
    # A smaller second page is a thumbnail.
    if len(pages) > 1 and pages[1].shape == pages[0].shape:
        raise InputError(f"{path} holds several frames; save each as a file of its own")
    return pages[0]


def write_image(path: PathLike, image: NDArray) -> None:
    """Encode a grey or BGR image in the format of the path's suffix."""
    with atomic_path(path) as partial:
        cv2.imencode(Path(path).suffix, image)[1].tofile(partial)


def write_mask(path: PathLike, mask: NDArray[np.bool_]) -> None:
    write_image(path, mask.view(np.uint8) * np.uint8(255))


def write_array(path: PathLike, array: NDArray) -> None:
    with atomic_path(path) as partial:
        np.save(partial, array)


def drop_alpha(image: NDArray) -> NDArray:
    """Return an image as ``(H, W, C)``, without the last of exactly four channels."""
    looks_channels_first = image.ndim == 3 and image.shape[0] <= 4 < image.shape[2]
    if image.ndim not in (2, 3) or image.size == 0 or looks_channels_first:
        raise InputError(
            f"a frame is (height, width) or (height, width, channels), got {image.shape}"
        )
    image = np.atleast_3d(image)
    return image[..., :3] if image.shape[2] == 4 else image


def fingerprint(frame: NDArray) -> str:
    """Identify a frame by its pixels, whatever its name and whether it is stored as grey or RGB."""
    colours = drop_alpha(frame)
    green = np.ascontiguousarray(colours[..., colours.shape[2] // 2])
    return hashlib.sha256(green.data).hexdigest()[:16]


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
    # IRSTD-1k's soft edges leave a single stray 1 in two masks.
    if (
        peak == 255
        and np.count_nonzero(values == 1) > 1
        and np.unique(values[values > 1]).size == 1
    ):
        raise InputError(
            f"{path} holds both 1 and 255, so either could be the target; regions to ignore are "
            "not supported, so save only the targets"
        )
    if frame_shape is None or mask.shape == (size := frame_shape[:2]):
        return mask
    if (Path(path).stem.removesuffix(SIRST_MASK_ENDING), mask.shape, size) in _KNOWN_MISFITS:
        return cv2.resize(mask.view(np.uint8), size[::-1], interpolation=cv2.INTER_NEAREST) > 0
    raise InputError(
        f"{path} is {mask.shape[1]}×{mask.shape[0]} but should match a frame of {size[1]}×{size[0]}"
    )


def prediction_scale(paths: Iterable[PathLike]) -> int:
    """Return the integer that means certainty in a set of predictions: 1, 255 or 65535.

    One file cannot tell: a map that peaks at 1 is a 0/1 mask or a nearly empty probability map.
    """
    scale = 1
    examples: dict[int, PathLike] = {}
    for path in paths:
        values = _read_plane(path)
        if values.dtype.kind == "f":
            break
        peak = values.max()
        scale = max(scale, _full_scale(peak))
        if peak in (1, 255, 65535) and np.count_nonzero(values) == np.count_nonzero(values == peak):
            examples.setdefault(int(peak), path)
        elif peak and scale >= np.iinfo(values.dtype).max:
            return scale
    if len(examples) > 1:
        mixed = " and ".join(f"{path} is 0/{peak}" for peak, path in examples.items())
        raise InputError(f"{mixed}; save all predictions on one scale")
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
        image = read_image(path)
        colours = drop_alpha(image)
        if (
            colours.size < image.size
            and np.ptp(image[..., 3])
            and not np.ptp(colours, (0, 1)).any()
        ):
            raise InputError(f"{path} has its content in its alpha channel; save it as grey")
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
