"""8-connected components of sparse masks: the one routine behind scores, crops and detections."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Components:
    """Foreground pixels in raster order, labelled from 0 in the order of their first pixels.

    The work grows with the foreground, not the frame, because targets are a few pixels each.
    """

    rows: NDArray[np.intp]
    columns: NDArray[np.intp]
    labels: NDArray[np.int32]
    count: int

    @classmethod
    def of_mask(cls, mask: NDArray[np.bool_]) -> Self:
        return cls.of_pixels(*np.divmod(np.flatnonzero(mask), mask.shape[1]))

    @classmethod
    def of_pixels(cls, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> Self:
        """Label the pixels at the given coordinates, which must be in raster order."""
        if not len(rows):
            return cls(rows, columns, np.empty(0, np.int32), 0)
        packed_rows, packed_columns = _close_gaps(rows), _close_gaps(columns)
        packed = np.zeros((packed_rows[-1] + 1, packed_columns.max() + 1), np.uint8)
        packed[packed_rows, packed_columns] = 1
        # Of OpenCV's algorithms only Wu's numbers the components in raster order.
        count, labels = cv2.connectedComponentsWithAlgorithm(packed, 8, cv2.CV_32S, cv2.CCL_WU)
        return cls(rows, columns, (labels[packed_rows, packed_columns] - 1).astype("i4"), count - 1)

    @cached_property
    def areas(self) -> NDArray[np.intp]:
        return np.bincount(self.labels)

    @cached_property
    def centroids(self) -> NDArray[np.float64]:
        """``(count, 2)`` rows and columns."""
        sums = [np.bincount(self.labels, axis) for axis in (self.rows, self.columns)]
        return (np.array(sums) / self.areas).T

    @cached_property
    def boxes(self) -> NDArray[np.intp]:
        """``(count, 4)`` left, top, right and bottom; the last two are one past the component."""
        columns, rows = self.columns, self.rows
        starts = -self.maximum(-columns), -self.maximum(-rows)
        return np.stack([*starts, self.maximum(columns) + 1, self.maximum(rows) + 1], axis=1)

    def maximum(self, values: NDArray) -> NDArray:
        """Reduce one value a pixel to its maximum in each component."""
        result = np.empty(self.count, values.dtype)
        result[self.labels] = values
        np.maximum.at(result, self.labels, values)
        return result


def _close_gaps(coordinates: NDArray[np.intp]) -> NDArray[np.intp]:
    """Shrink each run of empty rows or columns to one, which keeps order and adjacency."""
    is_kept = np.zeros(coordinates.max() + 2, bool)
    is_kept[coordinates] = is_kept[coordinates + 1] = True
    return is_kept.cumsum()[coordinates] - 1
