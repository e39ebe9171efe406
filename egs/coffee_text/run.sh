#!/usr/bin/env bash
# Coffee orders with no grammar: only the slot lists and 50 example sentences.
# Usage: [stage=N] [work=DIR] [model=NAME] run.sh COFFEE_DIR
set -euo pipefail
here=$(dirname "$0")
corpus=${1:?Give the folder of the speech-to-intent benchmark}
stage=${stage:-1} work=${work:-$here} model=${model:-nvidia/parakeet-ctc-0.6b}
data=$work/data exp=$work/exp/${model##*/}

if ((stage <= 1)); then
  python "$here/../coffee/prepare.py" --coffee "$corpus" --out "$data"
  k2garb posteriors "$data/clean.jsonl.gz" --model "$model" -o "$exp/clean"
fi

if ((stage <= 2)); then
  python "$here/prepare.py" "$corpus" "$data"
  for examples in "$data"/examples-*.txt; do
    lang=$exp/$(basename "$examples" .txt)
    k2garb build -o "$lang" --text "$examples" --classes "$data/slots.json" --intent orderDrink
    k2garb decode "$exp/clean/cuts.jsonl.gz" --lang "$lang" --model "$model" -o "$lang/results.jsonl"
    k2garb score "$exp/clean/cuts.jsonl.gz" "$lang/results.jsonl" --by part
  done
fi
