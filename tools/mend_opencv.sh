#!/usr/bin/env bash
# Usage: mend_opencv.sh PYTHON
# MMCV asks for the OpenCV build that needs libGL, which bare servers lack.
set -euo pipefail

"$1" -c "import cv2" 2>/dev/null || "$1" -m pip install --force-reinstall --no-deps \
    -c "$(dirname "$0")/../requirements/constraints.txt" opencv-python-headless
