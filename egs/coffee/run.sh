#!/usr/bin/env bash
# Usage: run.sh [--stage N] [--stop-stage N] [--work DIR] [--coffee DIR] [--offtopic DIR] [--an4 DIR] [--snr DB]...
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=1 stop_stage=3 work=$here corpora=()
while (($#)); do
  case $1 in
    --stage) stage=$2 ;;
    --stop-stage) stop_stage=$2 ;;
    --work) work=$2 ;;
    *) corpora+=("$1" "$2") ;;
  esac
  shift 2
done
runs() { ((stage <= $1 && $1 <= stop_stage)) && echo "Stage $1: $2" >&2; }

if runs 1 "prepare the conditions"; then
  python "$here/prepare.py" --work "$work" ${corpora[@]+"${corpora[@]}"}
fi

if runs 2 "store the models' posteriors"; then
  for model in wav2vec2=facebook/wav2vec2-base-960h parakeet=nvidia/parakeet-ctc-0.6b tdt=nvidia/parakeet-tdt-0.6b-v3; do
    for cuts in "$work"/data/*.jsonl.gz; do
      k2garb posteriors "$cuts" --model "${model#*=}" -o "$work/exp/${model%=*}/$(basename "$cuts" .jsonl.gz)"
    done
  done
fi

if runs 3 "decode and write RESULTS.md"; then
  python "$here/evaluate.py" "$work"
fi

if runs 4 "compare other recognisers, and write docs/results.md"; then
  python "$here/peers.py" "$work"
fi
