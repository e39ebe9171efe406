#!/usr/bin/env bash
# Ten Bosch's experiment on a synthetic corpus. Stage 1 needs `pip install piper-tts onnx`.
# Usage: [stage=N] [work=DIR] run.sh
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/simulate.py" "$work/data/script.jsonl" A B C
  python "$here/synthesize.py" "$work/data/script.jsonl" "$work/data/turns.jsonl"
  k2garb corpus prepare "$work/data/turns.jsonl" -o "$work/data"
fi

if ((stage <= 2)); then
  k2garb posteriors "$work/data/cuts.jsonl.gz" --model facebook/wav2vec2-base-960h -o "$work/exp/wav2vec2"
fi

if ((stage <= 3)); then
  k2garb compare "$here/compare.yaml" --set work="$work" -o "$work/exp/compare" --update "$here/RESULTS.md"
fi
