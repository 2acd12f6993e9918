#!/usr/bin/env bash
# Installs a wheel, and then the last commit by its git URL, each into a new environment, and runs
# them outside the checkout.
set -euo pipefail

repository="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset PYTHONPATH MMSEG_ISTD_CONFIGS

new_environment() {
    "${PYTHON:-python3}" -m venv "$1"
    "$1/bin/pip" install -c "$repository/requirements/constraints.txt" "${@:2}"
    "$repository/tools/mend_opencv.sh" "$1/bin/python"
}

check_install() {
    local package frames
    package="$("$1/bin/python" -c 'import mmseg_istd; print(*mmseg_istd.__path__)')"
    for shipped in configs tools/train.py tools/test.py model-index.yml; do
        diff -r -x __pycache__ "$repository/$shipped" "$package/.mim/$shipped"
    done
    diff -r "$repository/mmseg_istd/weights" "$package/weights"

    "$1/bin/mmseg-istd" demo --out "$1-demo" --steps 20
    frames="$(echo "$1"-demo/scenes/scenes-test-*/images)"
    "$1/bin/mmseg-istd" detect "$frames" --out "$1-found"
    diff <(ls "$frames") <(ls "$1-found/masks")
    (($(wc -l <"$1-found/detections.csv") > 1))
}

# The wheel goes into a working MMSeg environment, without constraints, as a user's would.
new_environment wheel -r "$repository/requirements/onedl.txt" build
wheel/bin/python -m build --outdir dist "$repository"
wheel/bin/pip freeze --all >before.txt
wheel/bin/pip install dist/*.whl
wheel/bin/pip freeze --all >after.txt
if grep -vxFf after.txt before.txt; then
    echo "Installing the wheel changed the packages above." >&2
    exit 1
fi
check_install wheel
rm -r wheel

# Older pip refuses a URL without a host.
new_environment git "mmseg-istd[onedl] @ git+file://localhost$repository"
check_install git
echo "The wheel and the git URL both install and run."
