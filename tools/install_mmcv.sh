#!/usr/bin/env bash
# Usage: install_mmcv.sh PYTHON CACHE
# Installs the official MMCV with its ops, and compiles it unless CACHE holds the wheel.
set -euo pipefail

python=$1
constraints="$(dirname "$0")/../requirements/constraints.txt"

# MMCV's setup.py imports torch, and the pkg_resources of older setuptools.
"$python" -m pip install -c "$constraints" torch 'setuptools<80' wheel ninja mmengine

# A wheel fits one build of torch. pip's own cache ignores that, so it is switched off.
wheels="$2/$(grep '^mmcv==' "$constraints" | tr -s = -)-$("$python" -c '
import platform, sys, torch
device = "cuda" if torch.cuda.is_available() else "cpu"
print(sys.implementation.cache_tag, platform.machine(), "torch", torch.__version__, device, sep="-")
')"
if ! compgen -G "$wheels/mmcv-*.whl" >/dev/null; then
    echo "Compiling MMCV into $wheels, which takes about 20 CPU-minutes."
    PATH="$(cd "$(dirname "$python")" && pwd):$PATH" "$python" -m pip wheel -c "$constraints" \
        --no-build-isolation --no-cache-dir --no-deps --wheel-dir "$wheels" mmcv
fi
"$python" -m pip install --force-reinstall --no-deps "$wheels"/mmcv-*.whl
