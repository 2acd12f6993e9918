#!/usr/bin/env bash
# Usage: launch.sh PROCESSES SCRIPT [ARGUMENT...]
# Runs a script of this folder under torchrun. The variables are those of MMSeg's own scripts.
set -euo pipefail

exec "${PYTHON:-python}" -m torch.distributed.run \
    --nnodes "${NNODES:-1}" \
    --node-rank "${NODE_RANK:-0}" \
    --master-addr "${MASTER_ADDR:-127.0.0.1}" \
    --master-port "${PORT:-29500}" \
    --nproc-per-node "$1" \
    -- "$(dirname "$0")/$2" --launcher pytorch "${@:3}"
