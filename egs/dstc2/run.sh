#!/usr/bin/env bash
# The Dialogos paper's experiments on real calls. They need no audio and no acoustic model.
# Usage: [stage=N] [work=DIR] run.sh DSTC2_DIR    (github.com/matthen/dstc; only stage 1 reads it)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/prepare.py" "${1:?Give the folder that holds DSTC2}" "$work/data"
fi

if ((stage <= 2)); then
  k2garb compare "$here/compare.yaml" --set work="$work" -o "$work/exp/compare" --update "$here/RESULTS.md"
fi

if ((stage <= 3)); then
  k2garb compare "$here/understanding.yaml" --set work="$work" -o "$work/exp/understanding" --update "$here/RESULTS.md"
fi
