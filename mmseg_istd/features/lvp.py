"""The local vector pattern of Fan and Hung (Eq. 14 and 15)."""

import numpy as np

# (row, column) steps at 0°, 45°, ... 315°, anticlockwise with rows running down.
_STEPS = ((0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1), (1, 0), (1, 1))


def local_vector_pattern(grey: np.ndarray) -> np.ndarray:
    """Return ``(H, W, 4)`` 8-bit codes, for the directions 0°, 45°, 90° and 135°.

    With ``V`` the first difference in a direction and ``U`` that 45° further on, neighbour ``n``
    of centre ``c`` sets its bit when ``U(n) - U(c) / V(c) * V(n) >= 0``. Where ``V(c)`` is zero
    the ratio is taken as zero.
    """
    padded = np.pad(grey.astype(np.float32), 2, mode="symmetric")
    differences = [_shifted(padded, step) - _shifted(padded) for step in _STEPS[:5]]
    codes = np.zeros((4, *grey.shape), np.uint8)
    for code, along, across in zip(codes, differences, differences[1:], strict=False):
        centre = _shifted(along)
        ratio = np.divide(_shifted(across), centre, out=np.zeros_like(centre), where=centre != 0)
        for bit, step in enumerate(_STEPS):
            code |= (_shifted(across, step) >= ratio * _shifted(along, step)).view(np.uint8) << bit
    return np.moveaxis(codes, 0, -1)


def _shifted(array: np.ndarray, step: tuple[int, int] = (0, 0)) -> np.ndarray:
    """The neighbours, one step away, of all pixels but the border."""
    (height, width), (row, column) = array.shape, step
    return array[1 + row : height - 1 + row, 1 + column : width - 1 + column]
