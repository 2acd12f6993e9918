import h5py
import numpy as np
import pytest
import rasterio
import scipy.io
from PIL import Image
from rasterio.transform import from_origin

from mmseg_istd.errors import InputError, MissingInputError
from mmseg_istd.io import rasters
from mmseg_istd.io.rasters import Georeference, Raster, Scene, read_raster, read_source

CUBE = np.arange(60, dtype=np.float32).reshape(4, 5, 3) - 20
PLACE = Georeference(rasterio.CRS.from_epsg(32633), from_origin(500_000, 5_000_000, 10, 10))


def write_mat73(path, **arrays):
    """As MATLAB does: HDF5 with reversed axes behind a 512-byte header."""
    with h5py.File(path, "w", userblock_size=512) as file:
        file.create_group("#refs#")
        for name, array in arrays.items():
            file[name] = array.T
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


def write_mat5(path, **arrays):
    scipy.io.savemat(path, {**arrays, "note": "text is not an array"})


@pytest.mark.parametrize("write", [write_mat5, write_mat73])
def test_mat_variable_is_the_only_one_or_named_like_the_file_or_given(tmp_path, write):
    write(tmp_path / "one.mat", cube=CUBE)
    write(tmp_path / "cube.mat", other=-CUBE, cube=CUBE)
    write(tmp_path / "two.mat", other=-CUBE, cube=CUBE)
    for name, variable in [("one", None), ("cube", None), ("two", "cube")]:
        found = read_raster(tmp_path / f"{name}.mat", variable=variable)
        np.testing.assert_array_equal(found.values, CUBE)
    with pytest.raises(InputError, match=r"exactly one array.*\['cube', 'other'\]"):
        read_raster(tmp_path / "two.mat")
    with pytest.raises(InputError, match=r"no array 'hs'.*\['cube'\]"):
        read_raster(tmp_path / "one.mat", variable="hs")


def test_npy_with_time_first_chosen_bands_and_no_data(tmp_path):
    series = np.moveaxis(CUBE, -1, 0)[..., None].copy()
    series[2, 3, 4] = np.inf
    np.save(tmp_path / "a.npy", series)
    expected = CUBE[..., [2, 0]]
    expected[3, 4, 0] = expected[0, 0, 1] = np.nan
    found = read_raster(tmp_path / "a.npy", band_axis=0, bands=[2, 0], nodata=-20)
    np.testing.assert_array_equal(found.values, expected)
    read_raster(tmp_path / "a.npy", band_axis=0, nodata=-20)
    np.testing.assert_array_equal(np.load(tmp_path / "a.npy"), series)


def test_geotiff_keeps_its_place_and_its_no_data(tmp_path):
    profile = dict(height=4, width=5, count=3, dtype="int16", nodata=-20, **vars(PLACE))
    with rasterio.open(tmp_path / "a.TIF", "w", driver="GTiff", **profile) as file:
        file.write(np.moveaxis(CUBE, -1, 0).astype("int16"))
    found = read_raster(tmp_path / "a.TIF")
    np.testing.assert_array_equal(found.values, np.where(CUBE == -20, np.nan, CUBE))
    assert found.georeference == PLACE


def test_table_rows_go_to_the_labelled_pixels_of_a_palette_map(tmp_path):
    labels = Image.fromarray(np.array([[0, 2, 0], [1, 0, 0]], np.uint8))
    labels.putpalette([9, 9, 9, 0, 0, 0, 0, 0, 0])
    labels.save(tmp_path / "map.png")
    np.save(tmp_path / "table.npy", [[1, 2], [3, 4]])
    values = read_source(dict(path="table.npy", pixels_at="map.png"), tmp_path).values
    assert values[0, 1].tolist() == [1, 2] and values[1, 0].tolist() == [3, 4]
    assert np.isnan(values).sum() == 8
    np.save(tmp_path / "table.npy", np.ones((3, 2)))
    with pytest.raises(InputError, match="each of the 2 labelled pixels"):
        read_source(dict(path="table.npy", pixels_at="map.png"), tmp_path)


@pytest.mark.parametrize("suffix", ["mat", "npy", "tif", "png"])
@pytest.mark.parametrize("content", [b"", b"not a raster" * 30])
def test_damaged_file_is_named(tmp_path, suffix, content):
    (path := tmp_path / f"bad.{suffix}").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.{suffix} cannot be read"):
        read_raster(path)


@pytest.mark.parametrize(
    ("array", "options", "cause"),
    [
        (np.ones(4), {}, "has shape"),
        (CUBE * 1j, {}, "real numbers"),
        (np.array([[{}]]), {}, "cannot be read"),
        (CUBE, {"bands": [3]}, "bands 0 to 2"),
        (CUBE, {"band": 0}, "takes"),
        (np.ones((20, 20)), {}, "more than 100 values"),
    ],
)
def test_unusable_array_is_refused(tmp_path, monkeypatch, array, options, cause):
    monkeypatch.setattr(rasters, "MAX_VALUES", 100)
    np.save(tmp_path / "a.npy", array)
    with pytest.raises(InputError, match=cause):
        read_source({"path": "a.npy", **options}, tmp_path)


def test_missing_file():
    with pytest.raises(MissingInputError, match=r"absent\.mat"):
        read_raster("absent.mat")


def test_scene_refuses_other_sizes_and_other_places():
    with pytest.raises(InputError, match="hs is 4×5, sar is 3×5"):
        Scene({"hs": Raster(CUBE), "sar": Raster(CUBE[:3])})
    shifted = Georeference(PLACE.crs, from_origin(500_010, 5_000_000, 10, 10))
    with pytest.raises(InputError, match="sar is georeferenced to another grid"):
        Scene({"hs": Raster(CUBE, PLACE), "sar": Raster(CUBE, shifted)})
    assert Scene({"hs": Raster(CUBE), "sar": Raster(CUBE, PLACE)}).georeference == PLACE
