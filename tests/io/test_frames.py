import struct
import sys
import zlib

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image

from mmseg_istd.errors import InputError
from mmseg_istd.io.frames import FrameFile
from mmseg_istd.io.images import read_image
from tests.helpers import write_video

STACK = np.random.default_rng(0).integers(0, 16384, (12, 34, 46), np.uint16)
WRITERS = {
    "lzw.tif": lambda path: cv2.imwritemulti(str(path), list(STACK)),
    "imagej.tiff": lambda path: tifffile.imwrite(path, STACK, imagej=True),
    "big.TIF": lambda path: tifffile.imwrite(path, STACK, bigtiff=True, byteorder=">"),
    "stack.npy": lambda path: np.save(path, STACK),
    "lossless.avi": lambda path: write_video(path, STACK),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_frame_is_read_at_full_depth(name, tmp_path, monkeypatch):
    monkeypatch.setattr("mmseg_istd.io.frames._RUN_PIXELS", 5 * STACK[0].size)
    WRITERS[name](tmp_path / name)
    frames = FrameFile(tmp_path / name)
    assert frames.count == len(STACK) and frames.is_sequence
    np.testing.assert_array_equal(list(frames), STACK)


@pytest.mark.parametrize("share", [0, 0.001, 0.5])
@pytest.mark.parametrize("name", WRITERS)
def test_a_file_that_is_cut_short_is_named(name, share, tmp_path):
    path = tmp_path / name
    WRITERS[name](path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=name):
        list(FrameFile(path))


def test_a_thumbnail_is_no_frame_but_pages_of_two_sizes_are_refused(tmp_path):
    thumbnail = STACK[0, ::2, ::2].copy()
    cv2.imwritemulti(str(tmp_path / "one.tif"), [STACK[0], thumbnail])
    np.testing.assert_array_equal(list(FrameFile(tmp_path / "one.tif")), STACK[:1])
    cv2.imwritemulti(str(tmp_path / "mixed.tif"), [STACK[0], thumbnail, STACK[1]])
    with pytest.raises(InputError, match="differ in size"):
        FrameFile(tmp_path / "mixed.tif")


@pytest.mark.parametrize("side", [9000, 12000, 60000])
def test_a_frame_over_the_limit_is_refused_from_its_header(side, tmp_path):
    Image.new("L", (1, 1)).save(tmp_path / "huge.png")
    content = (tmp_path / "huge.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + content[24:29]
    checksum = struct.pack(">I", zlib.crc32(header))
    (tmp_path / "huge.png").write_bytes(content[:12] + header + checksum + content[33:])
    with pytest.raises(InputError, match=r"huge\.png.* over the limit"):
        FrameFile(tmp_path / "huge.png")


def test_an_array_of_objects_is_never_unpickled(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[print]]))
    with pytest.raises(InputError, match=r"objects\.npy"):
        FrameFile(tmp_path / "objects.npy")


@pytest.mark.parametrize(
    ("pixels", "options", "cause"),
    [
        (STACK[:3], dict(photometric="rgb", planarconfig="separate"), "3 planes"),
        (np.dstack(STACK[:2]), dict(photometric="minisblack", planarconfig="contig"), "2 planes"),
        (STACK[0], dict(photometric="miniswhite"), "white as 0"),
        (STACK[0].astype("f2"), {}, "float16"),
        (STACK, dict(truncate=True), "only some"),
    ],
)
def test_a_tiff_that_opencv_would_misread_is_refused(pixels, options, cause, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", pixels, **options)
    for read in (FrameFile, read_image):
        with pytest.raises(InputError, match=cause):
            read(tmp_path / "a.tif")


def test_a_declared_no_data_value_becomes_nan(tmp_path):
    kelvin = np.where(np.arange(46) < 3, -9999, STACK[0]).astype("f4")
    tifffile.imwrite(tmp_path / "a.tif", kelvin, extratags=[(42113, "s", 0, "-9999", True)])
    (frame,) = FrameFile(tmp_path / "a.tif")
    np.testing.assert_array_equal(frame, np.where(kelvin < 0, np.nan, kelvin))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
@pytest.mark.parametrize("name", ["lzw.tif", "lossless.avi"])
def test_a_name_that_is_not_utf8_is_refused(name, tmp_path):
    WRITERS[name](tmp_path / name)
    with pytest.raises(InputError, match="not UTF-8"):
        list(FrameFile((tmp_path / name).rename(tmp_path / f"\udcd6{name}")))
