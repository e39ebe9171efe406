#!/usr/bin/env bash
# Forced alignment of AN4 with words removed from its transcripts, and with words added.
# Usage: [stage=N] [work=DIR] run.sh AN4_DIR    (github.com/cmusphinx/an4; only stage 1 reads it)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)

if ((stage <= 1)); then
  python "$here/../an4/prepare.py" "${1:?Give the folder of AN4}" "$work/data"
fi

if ((stage <= 2)); then
  k2garb posteriors "$work/data/all.jsonl.gz" --model facebook/wav2vec2-base-960h -o "$work/exp/wav2vec2"
  k2garb posteriors "$work/data/all.jsonl.gz" --model nvidia/parakeet-ctc-0.6b -o "$work/exp/parakeet"
fi

if ((stage <= 3)); then
  python "$here/evaluate.py" "$work"/exp/{parakeet,wav2vec2}/cuts.jsonl.gz
fi
