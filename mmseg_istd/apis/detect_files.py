"""Detecting in many files, a frame to each core, with the results in the order of the inputs."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from mmseg_istd.apis.detector import Detector, Target
from mmseg_istd.apis.frame_outputs import FrameOutputs
from mmseg_istd.errors import InputError, ISTDError
from mmseg_istd.io.frames import FrameFile
from mmseg_istd.io.target_tables import TargetTables
from mmseg_istd.io.videos import VideoWriter

# More threads would only wait for Python's lock.
_MAX_WORKERS = 4
# A larger frame runs alone on all cores, which bounds the memory.
_MAX_SHARED_PIXELS = 1280 * 1024


@dataclass(frozen=True)
class Step:
    """One frame of a file with its targets, or why the frame or the rest of the file failed."""

    name: str
    path: Path
    index: int = 0
    share_of_file: float = 1.0
    targets: list[Target] = field(default_factory=list)
    error: ISTDError | None = None
    source: FrameFile | None = None
    pixels: NDArray | None = None


def detect_files(
    detector: Detector, files: dict[str, Path], outputs: FrameOutputs
) -> Iterator[Step]:
    """Write each frame's results and its rows of the two tables, and then yield it.

    Args:
        detector: The detector.
        files: The inputs by their output names, from ``outputs.name_files``.
        outputs: What to write, and where.
    """

    def process(step: Step) -> Step:
        """Swap the step's frame for its targets and, in a video, its overlay."""
        source, frame = step.source, step.pixels
        if source is None or frame is None:
            return step
        name = f"{step.name}/{step.index:06d}" if source.is_sequence else step.name
        try:
            found = detector.detect(frame)
            step = replace(step, targets=found.targets)
            picture = outputs.write(name, frame, found, for_video=bool(source.rate))
        except (ISTDError, OSError) as error:
            return replace(step, pixels=None, error=InputError(f"{step.path}: {error}"))
        return replace(step, pixels=picture)

    filmed = None
    with TargetTables(outputs.out_dir) as tables, ExitStack() as current_video:
        for step in _in_parallel(process, _read(files)):
            tables.add(_row(step, target) for target in step.targets)
            if step.pixels is not None and step.source is not None and step.source.rate:
                if step.name != filmed:
                    current_video.close()
                    filmed, path = step.name, outputs.path("overlays", step.name, ".mp4")
                    video = current_video.enter_context(
                        closing(VideoWriter(path, step.source.rate))
                    )
                video.write(step.pixels)
            yield step


def _read(files: dict[str, Path]) -> Iterator[Step]:
    for name, path in files.items():
        share_left = 1.0
        try:
            source = FrameFile(path)
            for index, frame in enumerate(source):
                share = min(1 / source.count, share_left)
                share_left -= share
                yield Step(name, path, index, share, source=source, pixels=frame)
        except ISTDError as error:
            yield Step(name, path, share_of_file=share_left, error=error)


def _in_parallel(process: Callable[[Step], Step], steps: Iterable[Step]) -> Iterator[Step]:
    """Map in order. A small network uses its cores better on a frame each than on one frame."""
    threads = torch.get_num_threads()
    workers = min(threads, _MAX_WORKERS)
    pending: deque[Future[Step]] = deque()
    pool = ThreadPoolExecutor(
        workers, initializer=lambda: torch.set_num_threads(threads // workers)
    )
    try:
        for step in steps:
            size = () if step.pixels is None else step.pixels.shape[:2]
            is_large = math.prod(size) > _MAX_SHARED_PIXELS
            while len(pending) > (0 if is_large else workers):
                yield pending.popleft().result()
            if is_large:
                torch.set_num_threads(threads)
                yield process(step)
            else:
                pending.append(pool.submit(process, step))
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)


def _row(step: Step, target: Target) -> dict[str, Any]:
    box = dict(zip(("left", "top", "right", "bottom"), target.box, strict=True))
    figures = dict(area=target.area, score=target.score, scr=target.scr)
    return dict(file=str(step.path), frame=step.index, x=target.x, y=target.y, **box, **figures)
