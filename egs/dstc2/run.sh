#!/usr/bin/env bash
# The Dialogos paper's experiments on real calls. It needs no audio and no acoustic model.
# Usage: [stage=N] [work=DIR] run.sh DSTC2_DIR
set -euo pipefail
here=$(realpath "$(dirname "$0")")
corpus=${1:?Give the folder that holds DSTC2}
stage=${stage:-1} work=$(realpath -m "${work:-$here}")

if ((stage <= 1)); then
  python "$here/prepare.py" "$corpus" "$work/data"
fi

if ((stage <= 2)); then
  k2garb compare "$here/compare.yaml" --set "work=$work" -o "$work/exp" --update "$here/RESULTS.md"
fi
