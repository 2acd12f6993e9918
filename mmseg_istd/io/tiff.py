"""What a TIFF's header says that OpenCV, which decodes it, would pass over."""

import math
from dataclasses import dataclass

import tifffile

from mmseg_istd.errors import InputError
from mmseg_istd.io.files import PathLike

TIFF_SUFFIXES = frozenset({".tif", ".tiff"})

_GDAL_NODATA = 42113


@dataclass(frozen=True)
class TiffLayout:
    """The ``(height, width)`` of a TIFF's frames, their pages, and its no-data value."""

    shape: tuple[int, int]
    pages: list[int]
    nodata: float | None


def inspect_tiff(path: PathLike) -> TiffLayout:
    """Find a TIFF's frames, and refuse a file that would be decoded wrongly or in part."""
    try:
        with tifffile.TiffFile(path) as file:
            return _layout(file)
    except Exception as error:  # A parser raises whatever a damaged header trips over.
        raise InputError(f"cannot read {path}: {error}") from None


def _layout(file: tifffile.TiffFile) -> TiffLayout:
    pages = [page.aspage() for page in file.pages]
    if not (pages and _ends_cleanly(file)):
        raise InputError("it is cut short")
    first = pages[0]
    is_truncated = '"truncated": true' in first.description
    if is_truncated or (file.imagej_metadata or {}).get("images", 1) > len(pages):
        raise InputError("it lists only some of its frames as pages; save it as BigTIFF or NPY")
    _refuse_misread_layout(first)
    sizes = [(page.imagelength, page.imagewidth) for page in pages]
    shape = max(sizes, key=math.prod)
    frames = [index for index, size in enumerate(sizes) if size == shape]
    # A smaller page after a single frame is its thumbnail. Among several, it must say so.
    others = [page for page, size in zip(pages, sizes, strict=True) if size != shape]
    if frames[0] or (len(frames) > 1 and not all(p.is_reduced or p.is_mask for p in others)):
        raise InputError("its pages differ in size; save them as files of their own")
    return TiffLayout(shape, frames, first.nodata if _GDAL_NODATA in first.tags else None)


def _ends_cleanly(file: tifffile.TiffFile) -> bool:
    """Say whether the last page found points to no other. tifffile only logs a broken chain."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    return file.filehandle.read(file.tiff.offsetsize) == bytes(file.tiff.offsetsize)


def _refuse_misread_layout(page: tifffile.TiffPage) -> None:
    is_deep = page.bitspersample > 8
    is_planar = page.planarconfig == tifffile.PLANARCONFIG.SEPARATE and page.samplesperpixel > 1
    if (is_planar and (is_deep or page.is_shaped)) or (is_deep and page.samplesperpixel == 2):
        raise InputError(
            f"one page holds {page.samplesperpixel} planes, which may be frames or bands; save "
            "each as a grey page, in tifffile by photometric='minisblack'"
        )
    if is_deep and page.photometric == tifffile.PHOTOMETRIC.MINISWHITE:
        raise InputError("it stores white as 0; save it with hot as the high values")
    if page.dtype == "float16":
        raise InputError("float16 TIFF is not supported; save it as float32")
