#!/usr/bin/env bash
set -euo pipefail

if [[ ! "${3:-}" =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 CONFIG CHECKPOINT PROCESSES [options of test.py]" >&2
    exit 2
fi
exec bash "$(dirname "$0")/launch.sh" "$3" test.py "$1" "$2" "${@:4}"
