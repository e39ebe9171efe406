#!/usr/bin/env bash
# Both papers' experiments on SCOUT's language, in synthetic speech. Stage 1 needs `pip install piper-tts onnx`.
# Usage: [stage=N] [work=DIR] run.sh SCOUT_DIR    (github.com/USArmyResearchLab/ARL-SCOUT; only stage 1 reads it)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/prepare.py" "${1:?Give the folder of ARL-SCOUT}" "$work/data"
  python "$here/../comic/synthesize.py" "$work/data/script.jsonl" "$work/data/turns.jsonl"
  k2garb corpus prepare "$work/data/turns.jsonl" -o "$work/data"
fi

if ((stage <= 2)); then
  k2garb posteriors "$work/data/cuts.jsonl.gz" --model facebook/wav2vec2-base-960h -o "$work/exp/wav2vec2"
  k2garb posteriors "$work/data/cuts.jsonl.gz" --model nvidia/parakeet-ctc-0.6b -o "$work/exp/parakeet"
fi

if ((stage <= 3)); then
  k2garb compare "$here/compare.yaml" --set work="$work" -o "$work/exp/compare" --update "$here/RESULTS.md"
fi
