"""ORB as dense maps (Eq. 16 to 18)."""

import cv2
import numpy as np

_BORDER = 16  # ORB finds nothing this close to an edge, so the image is extended by as much.


def orb_keypoint_map(grey: np.ndarray) -> np.ndarray:
    """Return ``(H, W)``: 1 at ORB's keypoints and 0 elsewhere.

    Args:
        grey: A whole scene in 8-bit grey levels.
    """
    padded = np.pad(np.clip(np.rint(grey), 0, 255).astype(np.uint8), _BORDER, mode="symmetric")
    # One level keeps keypoints on whole pixels. With no quota a corner does not compete with the
    # rest of the scene.
    orb = cv2.ORB.create(nfeatures=padded.size, nlevels=1, edgeThreshold=_BORDER)
    points = np.array([point.pt for point in orb.detect(padded, None)], int).reshape(-1, 2)
    found = np.zeros(padded.shape, np.float32)
    found[points[:, 1], points[:, 0]] = 1
    return found[_BORDER:-_BORDER, _BORDER:-_BORDER]


def centroid_orientation(grey: np.ndarray, *, radius: int = 3) -> np.ndarray:
    """Return ``(H, W, 2)``: the cosine and sine of ``atan2(m01, m10)`` over a disc.

    The pair has no jump at ±180°, and is zero where the disc's centroid is its centre.
    """
    y, x = np.mgrid[-radius : radius + 1, -radius : radius + 1].astype(np.float64)
    disc = x**2 + y**2 <= radius**2
    image = grey.astype(np.float64)
    m10, m01 = (
        cv2.filter2D(image, -1, offset * disc, borderType=cv2.BORDER_REFLECT) for offset in (x, y)
    )
    length = np.hypot(m10, m01)
    length[length < 1e-6] = np.inf
    return np.stack([m10 / length, m01 / length], axis=-1).astype(np.float32)
