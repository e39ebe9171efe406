#!/usr/bin/env bash
# Coffee orders with no grammar: only the slot lists and 50 example sentences.
# Usage: [stage=N] [work=DIR] [model=parakeet|wav2vec2] run.sh COFFEE_DIR    (github.com/Picovoice/speech-to-intent-benchmark)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/prepare.py" "${1:?Give the folder of the benchmark}" "$work/data"
fi

if ((stage <= 2)); then
  for each in parakeet=nvidia/parakeet-ctc-0.6b wav2vec2=facebook/wav2vec2-base-960h; do
    if [[ -z ${model:-} || $model == "${each%=*}" ]]; then
      k2garb posteriors "$work/data/orders.jsonl.gz" --model "${each#*=}" -o "$work/exp/${each%=*}"
    fi
  done
fi

if ((stage <= 3)); then
  k2garb compare "$here/compare.yaml" --set work="$work" ${model:+--table "$model"} -o "$work/exp/compare" --update "$here/RESULTS.md"
fi
