#!/usr/bin/env bash
# Coffee orders with no grammar: only the slot lists and 50 example sentences.
# Usage: [stage=N] [work=DIR] run.sh COFFEE_DIR    (github.com/Picovoice/speech-to-intent-benchmark)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/prepare.py" "${1:?Give the folder of the benchmark}" "$work/data"
fi

if ((stage <= 2)); then
  k2garb posteriors "$work/data/orders.jsonl.gz" --model facebook/wav2vec2-base-960h -o "$work/exp/wav2vec2"
  k2garb posteriors "$work/data/orders.jsonl.gz" --model nvidia/parakeet-ctc-0.6b -o "$work/exp/parakeet"
fi

if ((stage <= 3)); then
  k2garb compare "$here/compare.yaml" --set work="$work" -o "$work/exp/compare" --update "$here/RESULTS.md"
fi
