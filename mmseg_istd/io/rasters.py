"""Co-registered rasters and their label maps, from MAT, NPY, GeoTIFF and PNG files."""

import inspect
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
from PIL import Image

from mmseg_istd.errors import InputError, ISTDError, MissingInputError, import_optional

# 8 GB as float32, and ten times the Berlin scene.
MAX_VALUES = 2 * 10**9
_MAT_NUMBERS = {"double", "single", "logical"} | {
    f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)
}

Source = str | Path | Mapping[str, Any]
"""A file name, or the arguments of :func:`read_raster` with the file name under ``path``."""


@dataclass(frozen=True)
class Georeference:
    """Where a raster lies, as rasterio's coordinate system and affine transform."""

    crs: Any
    transform: Any


@dataclass(frozen=True, eq=False)
class Raster:
    """``(H, W, bands)`` float32 values, NaN where there is no data."""

    values: np.ndarray
    georeference: Georeference | None = None


@dataclass(frozen=True, eq=False)
class Scene:
    """Named rasters of one place on one pixel grid."""

    modalities: Mapping[str, Raster]

    def __post_init__(self) -> None:
        if not self.modalities:
            raise InputError("a scene needs at least one modality")
        sizes = {name: raster.values.shape[:2] for name, raster in self.modalities.items()}
        if len(set(sizes.values())) > 1:
            listed = ", ".join(f"{name} is {rows}×{cols}" for name, (rows, cols) in sizes.items())
            raise InputError(
                f"modalities differ in size: {listed}. Resample them to one grid, or set "
                "band_axis=0 for a file that stores its bands first"
            )
        for name, raster in self.modalities.items():
            self.check_place(name, raster)

    @property
    def shape(self) -> tuple[int, ...]:
        return next(iter(self.modalities.values())).values.shape[:2]

    @property
    def georeference(self) -> Georeference | None:
        places = (raster.georeference for raster in self.modalities.values())
        return next(filter(None, places), None)

    def check_place(self, name: str, raster: Raster) -> None:
        """Refuse a raster whose georeference contradicts the scene's."""
        ours, theirs = self.georeference, raster.georeference
        if ours is None or theirs is None:
            return
        corners = np.array([(0, self.shape[1], 0), (0, 0, self.shape[0]), (1, 1, 1)])
        to_world = [np.reshape(place.transform, (3, 3)) for place in (ours, theirs)]
        shift = np.abs(np.linalg.solve(to_world[0], to_world[1] @ corners) - corners).max()
        if (ours.crs and theirs.crs and ours.crs != theirs.crs) or shift >= 0.5:
            raise InputError(
                f"{name} is georeferenced to another grid than the rest of the scene. "
                "Resample them to one grid"
            )


def read_source(source: Source, folder: Path = Path()) -> Raster:
    """Read a raster whose file names are relative to ``folder``."""
    return read_raster(**_source_options(source, folder))


def source_paths(source: Source, folder: Path = Path()) -> list[Path]:
    """The files that a source reads."""
    return [value for value in _source_options(source, folder).values() if isinstance(value, Path)]


def has_data(values: np.ndarray) -> np.ndarray:
    """``(H, W)``: whether a pixel has a value in any band."""
    return ~np.isnan(values).all(axis=-1)


def read_raster(
    path: str | Path,
    *,
    variable: str | None = None,
    band_axis: int = -1,
    bands: Sequence[int] | None = None,
    nodata: float | None = None,
    pixels_at: str | Path | None = None,
) -> Raster:
    """Read a ``.mat`` (5 or 7.3), ``.npy``, ``.tif`` or ``.png`` file.

    Args:
        variable: The MAT variable. Needed only if the file has several, none named like it.
        band_axis: The axis of a MAT or NPY array that runs over bands.
        bands: The bands to keep, counted from 0.
        nodata: A value that stands for no data, besides NaN, infinity and a GeoTIFF's own.
        pixels_at: A label map. The file is then a table with a row for each labelled pixel of
            that map in row-major order, and all other pixels have no data.
    """
    path = Path(path)
    array, georeference = _read_array(path, variable, band_axis)
    if array.dtype.kind not in "buif":
        raise InputError(f"{path} holds {array.dtype} values; bands must be real numbers")
    if pixels_at is not None:
        array = _scatter_table(array, path, Path(pixels_at))
    if bands is not None:
        if not bands or not all(0 <= band < array.shape[2] for band in bands):
            raise InputError(f"{path} has bands 0 to {array.shape[2] - 1}, not {list(bands)}")
        array = array[..., list(bands)]
    with np.errstate(over="ignore"):  # A float64 no-data value may overflow, and is masked below.
        values = np.require(array, np.float32, ["W", "E"])
        values[np.isinf(values)] = np.nan
        if nodata is not None:
            values[values == np.float32(nodata)] = np.nan
    return Raster(values, georeference)


def write_geotiff(
    path: Path,
    band: np.ndarray,
    georeference: Georeference,
    *,
    nodata: float,
    tags: Mapping[str, str],
    colours: Mapping[int, Sequence[int]] | None = None,
) -> None:
    """Write one ``(H, W)`` band, with a colour table if ``colours`` is given."""
    profile = dict(vars(georeference))
    profile.update(height=band.shape[0], width=band.shape[1], count=1, dtype=band.dtype)
    with _open_geotiff(path, "w", nodata=nodata, compress="deflate", **profile) as file:
        if colours:
            file.write_colormap(1, colours)
        file.write(band, 1)
        file.update_tags(**tags)


def _source_options(source: Source, folder: Path) -> dict[str, Any]:
    options = dict(source) if isinstance(source, Mapping) else {"path": source}
    known = set(inspect.signature(read_raster).parameters)
    if "path" not in options or options.keys() - known:
        raise InputError(f"a raster needs a path and takes {sorted(known)}, got {options}")
    for key in options.keys() & {"path", "pixels_at"}:
        options[key] = folder / options[key]
    return options


def _read_array(
    path: Path, variable: str | None, band_axis: int
) -> tuple[np.ndarray, Georeference | None]:
    if not path.is_file():
        raise MissingInputError(f"there is no raster at {path}")
    try:
        match path.suffix.lower():
            case ".mat":
                return _bands_last(_read_mat(path, variable), band_axis, path), None
            case ".npy":
                mapped = np.load(path, mmap_mode="r", allow_pickle=False)
                _check_size(mapped.shape, path)
                return _bands_last(mapped, band_axis, path), None
            case ".tif" | ".tiff":
                return _read_geotiff(path)
            case ".png":
                with Image.open(path) as image:  # Unlike OpenCV, it keeps a palette's indices.
                    return _bands_last(np.array(image), -1, path), None
    except ISTDError:
        raise
    except (OSError, ValueError, EOFError, IndexError, scipy.io.matlab.MatReadError) as error:
        raise InputError(f"{path} cannot be read: {error}") from error
    raise InputError(f"{path} is not a .mat, .npy, .tif or .png file")


def _read_mat(path: Path, variable: str | None) -> np.ndarray:
    if scipy.io.matlab.matfile_version(path)[0] < 2:
        listing = scipy.io.whosmat(path)
        shapes = {name: shape for name, shape, kind in listing if kind in _MAT_NUMBERS}
        name = _choose_variable(shapes, variable, path)
        return scipy.io.loadmat(path, variable_names=[name])[name]
    h5py = import_optional("h5py", "MAT 7.3 files")
    with h5py.File(path) as file:
        shapes = {name: item.shape for name, item in file.items() if isinstance(item, h5py.Dataset)}
        return file[_choose_variable(shapes, variable, path)][()].T  # MATLAB is column-major.


def _choose_variable(shapes: Mapping[str, Sequence[int]], variable: str | None, path: Path) -> str:
    name = variable or (next(iter(shapes)) if len(shapes) == 1 else path.stem)
    if name not in shapes:
        cause = f"has no array {variable!r}" if variable else "does not hold exactly one array"
        raise InputError(f"{path} {cause}. Set `variable` to one of {sorted(shapes)}")
    _check_size(shapes[name], path)
    return name


def _read_geotiff(path: Path) -> tuple[np.ndarray, Georeference | None]:
    with _open_geotiff(path, "r") as file:
        _check_size((file.count, *file.shape), path)
        if any("complex" in dtype for dtype in file.dtypes):
            raise InputError(f"{path} holds complex values; bands must be real numbers")
        masked = file.read(masked=True, out_dtype="float32")
        located = file.crs is not None or not file.transform.is_identity
        georeference = Georeference(file.crs, file.transform) if located else None
    return np.moveaxis(masked.filled(np.nan), 0, -1), georeference


@contextmanager
def _open_geotiff(path: Path, mode: str, **profile: Any) -> Iterator[Any]:
    rasterio = import_optional("rasterio", "GeoTIFF files")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        with rasterio.open(path, mode, driver="GTiff", **profile) as file:
            yield file


def _bands_last(array: np.ndarray, band_axis: int, path: Path) -> np.ndarray:
    if array.ndim == 4 and array.shape[-1] == 1:
        array = array[..., 0]
    if array.ndim not in (2, 3) or not array.size:
        raise InputError(f"{path} has shape {array.shape}; a raster has rows, columns and bands")
    return array[..., None] if array.ndim == 2 else np.moveaxis(array, band_axis, -1)


def _scatter_table(table: np.ndarray, path: Path, map_path: Path) -> np.ndarray:
    present = read_raster(map_path).values[..., 0] > 0
    if len(table) != present.sum() or table.shape[2] != 1:
        raise InputError(
            f"{path} must be a table with a row for each of the {present.sum()} labelled pixels "
            f"of {map_path}, but its shape is {table.squeeze().shape}"
        )
    _check_size((*present.shape, table.shape[1]), path)
    array = np.full((*present.shape, table.shape[1]), np.nan, np.float32)
    array[present] = table[..., 0]
    return array


def _check_size(shape: Sequence[int], path: Path) -> None:
    if np.prod(shape, dtype=float) > MAX_VALUES:
        raise InputError(
            f"{path} has shape {tuple(shape)}, more than {MAX_VALUES:,} values. Cut it into tiles"
        )
