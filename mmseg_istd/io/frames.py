"""A user's frames, one at a time, from images, stacks and videos."""

import math
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from mmseg_istd.errors import InputError, ISTDError, MissingInputError
from mmseg_istd.io.files import PathLike, opencv_name
from mmseg_istd.io.images import IMAGE_SUFFIXES, read_image
from mmseg_istd.io.tiff import TIFF_SUFFIXES, inspect_tiff
from mmseg_istd.io.videos import VIDEO_SUFFIXES, describe_video, read_video

SEQUENCE_SUFFIXES = VIDEO_SUFFIXES | TIFF_SUFFIXES | {".npy"}
FRAME_SUFFIXES = IMAGE_SUFFIXES | SEQUENCE_SUFFIXES
MAX_PIXELS = 80_000_000

# A longer last axis is the width of a stack of grey frames.
_MAX_CHANNELS = 16
# OpenCV walks a TIFF from its first page at each call, so pages are decoded in runs.
_RUN_PIXELS = 2**24


def is_stack(array: NDArray) -> bool:
    """Say whether an array is several frames, as ``(N, H, W)`` or ``(N, H, W, C)``.

    Up to four planes could as well be the channels of one frame, which ``drop_alpha`` refuses.
    """
    return array.ndim == 4 or (
        array.ndim == 3 and array.shape[2] > _MAX_CHANNELS and len(array) > 4
    )


def require_size(shape: tuple[int, ...], limit: int = MAX_PIXELS, reason: str = "") -> None:
    if math.prod(shape[:2]) > limit:
        raise InputError(
            f"a frame of {shape[1]}×{shape[0]} is over the limit of {limit:,} pixels{reason}"
        )


class FrameFile:
    """The frames of a file. Opening it reads only headers, and refuses a frame that is too large.

    Attributes:
        count: Number of frames. A video's is what its header claims.
        rate: Frames a second of a video; otherwise ``None``.
        is_sequence: Whether it is a video or holds more than one frame.
    """

    def __init__(self, path: PathLike) -> None:
        self.path, self.count = Path(path), 1
        self.rate: float | None = None
        if not self.path.is_file():
            raise MissingInputError(f"{path} is not a file")
        suffix = self.path.suffix.lower()
        with self._named_errors():
            if suffix in VIDEO_SUFFIXES:
                self._shape, self.count, self.rate = describe_video(path)
                self._read = lambda: read_video(path)
            elif suffix == ".npy":
                self._open_array()
            elif suffix in TIFF_SUFFIXES:
                self._open_tiff()
            else:
                self._open_image()
            require_size(self._shape)
        self.is_sequence = self.rate is not None or self.count > 1

    def __iter__(self) -> Iterator[NDArray]:
        with self._named_errors():
            yield from self._read()

    def _open_image(self) -> None:
        # Pillow warns of a large image, which the caller is about to refuse.
        with warnings.catch_warnings(action="ignore"), Image.open(self.path) as image:
            self._shape = image.size[::-1]
        self._read = lambda: iter([read_image(self.path)])

    def _open_array(self) -> None:
        array = np.lib.format.open_memmap(self.path, "r")
        if array.ndim not in (2, 3, 4) or array.size == 0:
            raise InputError(f"it holds an array of shape {array.shape}, not frames")
        stacked = is_stack(array)
        self.count, self._shape = (len(array), array.shape[1:]) if stacked else (1, array.shape)
        # A map keeps each page that it has touched, so every frame gets its own.
        self._read = lambda: (
            np.array(np.lib.format.open_memmap(self.path, "r")[index if stacked else ...])
            for index in range(self.count)
        )

    def _open_tiff(self) -> None:
        layout = inspect_tiff(self.path)
        self._shape, self.count = layout.shape, len(layout.pages)
        self._read = lambda: (
            _without(layout.nodata, page) for page in self._read_pages(layout.pages)
        )

    def _read_pages(self, wanted: list[int]) -> Iterator[NDArray]:
        if wanted == [0]:
            yield read_image(self.path)
            return
        run = max(_RUN_PIXELS // math.prod(self._shape), 1)
        for start in range(0, len(wanted), run):
            indices = wanted[start : start + run]
            first, length = indices[0], indices[-1] - indices[0] + 1
            pages = cv2.imreadmulti(
                opencv_name(self.path), first, length, flags=cv2.IMREAD_UNCHANGED
            )[1]
            for index in indices:
                if index - first >= len(pages):
                    raise InputError(f"page {index} is damaged or of a kind that OpenCV lacks")
                yield pages[index - first]

    @contextmanager
    def _named_errors(self) -> Iterator[None]:
        try:
            yield
        except Image.DecompressionBombError:
            raise InputError(f"{self.path} is over the limit of {MAX_PIXELS:,} pixels") from None
        except Image.UnidentifiedImageError:
            raise InputError(f"cannot read {self.path}: it is damaged or is not an image") from None
        # Decoders raise whatever a damaged header trips over.
        except Exception as error:
            if isinstance(error, ISTDError) and str(self.path) in str(error):
                raise
            raise InputError(f"cannot read {self.path}: {error}") from None


def _without(nodata: float | None, frame: NDArray) -> NDArray:
    return frame if nodata is None else np.where(frame == nodata, np.float32(np.nan), frame)
