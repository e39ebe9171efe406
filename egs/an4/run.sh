#!/usr/bin/env bash
# AN4's test WER with a language built from its training transcripts, and no dialogue state.
# Usage: [stage=N] [work=DIR] [model=NAME] run.sh AN4_DIR
set -euo pipefail
here=$(dirname "$0")
corpus=${1:?Give the folder of AN4}
stage=${stage:-1} work=${work:-$here} model=${model:-facebook/wav2vec2-base-960h}
data=$work/data exp=$work/exp/${model##*/}

if ((stage <= 1)); then
  python "$here/prepare.py" "$corpus" "$data"
  for part in train test; do
    k2garb posteriors "$data/$part.jsonl.gz" --model "$model" -o "$exp/$part"
  done
fi

if ((stage <= 2)); then
  python "$here/choose_weights.py" "$exp/train/cuts.jsonl.gz" "$exp/weights.yaml" --model "$model"
fi

# Build, decode and score one system: a name, then options of `k2garb build`.
system() {
  local lang=$exp/$1
  echo "== $1"
  shift
  k2garb build -o "$lang" --text "$data/train.jsonl.gz" "$@"
  k2garb decode "$exp/test/cuts.jsonl.gz" --lang "$lang" --model "$model" -o "$lang/results.jsonl"
  k2garb score "$exp/test/cuts.jsonl.gz" "$lang/results.jsonl" --intervals
}

if ((stage <= 3)); then
  system bigram --lm ngram --order 2 --smoothing witten-bell
  system two-pass --lm ngram --order 3 --two-pass
  system defaults
  system chosen "$exp/weights.yaml"
fi
