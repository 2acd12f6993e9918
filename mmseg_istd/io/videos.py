"""Video files, through the FFmpeg inside OpenCV."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
from numpy.typing import NDArray

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike, opencv_name

VIDEO_SUFFIXES = frozenset({".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm", ".wmv"})

_GREY_16_BIT = int.from_bytes(b"Y1\0\x10", "little")
# Some headers only estimate the count, from the length and a rate that may vary.
_MIN_SHARE_DECODED = 0.9
_DEFAULT_RATE = 25.0


def describe_video(path: PathLike) -> tuple[tuple[int, ...], int, float]:
    """Return the ``(height, width)``, number of frames and rate that a video's header gives."""
    with _opened(path) as video:
        sides = cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FRAME_WIDTH
        count, rate = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), video.get(cv2.CAP_PROP_FPS)
        return tuple(int(video.get(side)) for side in sides), max(count, 1), rate or _DEFAULT_RATE


def read_video(path: PathLike) -> Iterator[NDArray]:
    """Yield 8-bit BGR frames, or 16-bit grey ones, and then complain if the file ends early."""
    with _opened(path) as video:
        if video.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16_BIT:
            video.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        promised, decoded = int(video.get(cv2.CAP_PROP_FRAME_COUNT)), 0
        while (frame := video.read()[1]) is not None:
            decoded += 1
            yield frame
    if decoded < max(_MIN_SHARE_DECODED * promised - 1, 1):
        raise InputError(f"it ends after {decoded} of the {promised} frames that its header claims")


@contextmanager
def _opened(path: PathLike) -> Iterator[cv2.VideoCapture]:
    video = cv2.VideoCapture(opencv_name(path), cv2.CAP_FFMPEG)
    try:
        if not video.isOpened():
            raise InputError("it is damaged or is not a video")
        yield video
    finally:
        video.release()


class VideoWriter:
    """Write BGR pictures of one size to an MP4 file, which plays once it is closed."""

    def __init__(self, path: PathLike, rate: float) -> None:
        self._path, self._rate = Path(path), rate
        self._writer: cv2.VideoWriter | None = None

    def write(self, picture: NDArray) -> None:
        # The codec takes even sizes only.
        height, width = picture.shape[:2]
        picture = cv2.copyMakeBorder(picture, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
        if self._writer is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            codec, size = cv2.VideoWriter.fourcc(*"mp4v"), picture.shape[1::-1]
            self._writer = cv2.VideoWriter(
                opencv_name(self._path), cv2.CAP_FFMPEG, codec, self._rate, size
            )
        if not self._writer.isOpened():
            raise InputError(f"cannot write a video of {width}×{height} to {self._path}")
        self._writer.write(picture)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.release()
