"""Making the C allocator reuse the memory of large tensors."""

import ctypes
import os
import platform
from functools import cache

OPT_OUT_VARIABLE = "MMSEG_ISTD_DEFAULT_MALLOC"

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_KEPT_BYTES = 1 << 30


@cache
def reuse_freed_memory() -> None:
    """Let glibc keep up to 1 GB of freed memory, for the whole process. Elsewhere, do nothing.

    By default it returns each large feature map to the kernel, which then zeroes fresh pages for
    the next one. For a wavelet convolution on the CPU, that takes longer than the arithmetic.
    """
    if platform.libc_ver()[0] == "glibc" and not os.environ.get(OPT_OUT_VARIABLE):
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, _KEPT_BYTES)
        libc.mallopt(_M_TRIM_THRESHOLD, _KEPT_BYTES)
