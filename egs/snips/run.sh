#!/usr/bin/env bash
# Understanding Snips requests from labelled turns or a grammar: typed, and then voiced by a synthesiser.
# Usage: [stage=N] [work=DIR] run.sh SNIPS_DIR OFF_TOPIC_FILE    (RESULTS.md describes both)
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
stage=${stage:-1} work=$(mkdir -p "${work:-$here}" && cd "${work:-$here}" && pwd)
snips=${1:?Give the folder that holds Snips} off_topic=${2:?Give a file of off-topic sentences}
few=$work/data/train70.jsonl all=$snips/train_full.jsonl test=$snips/validate.jsonl

if ((stage <= 1)); then
  python "$here/prepare.py" "$snips/train.jsonl" "$few"
  time k2garb build -o "$work/exp/70" --text "$few"
  k2garb build -o "$work/exp/70-crf" --text "$few" --parser crf
  python "$here/templates.py" "$few" "$all" "$work/data/templates.jsgf"
  k2garb build -o "$work/exp/grammar" --grammar "$work/data/templates.jsgf"
  time k2garb build -o "$work/exp/all" --text "$all"
fi

if ((stage <= 2)); then
  for lang in 70 70-crf grammar all; do
    python "$here/evaluate.py" "$work/exp/$lang" "$test" --off-topic "$off_topic"
  done
  python "$here/baseline.py" "$few" "$test"
  python "$here/baseline.py" "$all" "$test"
fi

if ((stage <= 3)); then
  python "$here/synthesize.py" "$test" "$work/data/clips"
  k2garb posteriors "$work/data/clips" -o "$work/exp/posteriors"
  k2garb decode "$work/exp/posteriors/cuts.jsonl.gz" --lang "$work/exp/70" -o "$work/exp/decoded.jsonl"
  python "$here/evaluate_speech.py" "$work/exp/70" "$test" "$work/exp/decoded.jsonl"
fi
