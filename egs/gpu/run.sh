#!/usr/bin/env bash
# Test and time the cuda engine on a GPU host, from the inputs that prepare.py wrote. See docs/gpu.md.
# Usage: run.sh [DATA]. With NUMBA_ENABLE_CUDASIM=1, it runs at toy size in the simulator.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
data=$(realpath -m "${1:-$root/egs/gpu/data}")
if [ ! -f "$data/coffee.npz" ]; then
  echo "$data has no inputs. Make them with egs/gpu/prepare.py, where k2garb is installed." >&2
  exit 1
fi

cd "$root"
export NUMBA_ENABLE_CUDASIM=${NUMBA_ENABLE_CUDASIM:-0} PYTHONUNBUFFERED=1
export PYTHONPATH=$root/plugin:$root/egs/speed:$data/site${PYTHONPATH:+:$PYTHONPATH}
timeout 240 python3 -m pytest -q -x -m "not k2" tests/search >&2
timeout 330 python3 egs/gpu/bench.py "$data"
