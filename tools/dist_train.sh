#!/usr/bin/env bash
set -euo pipefail

if [[ ! "${2:-}" =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 CONFIG PROCESSES [options of train.py]" >&2
    exit 2
fi
exec bash "$(dirname "$0")/launch.sh" "$2" train.py "$1" "${@:3}"
