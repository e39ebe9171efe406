#!/usr/bin/env bash
# Usage: run.sh --offtopic DIR --an4 DIR [--coffee DIR] [--work DIR] [--copies N] [--stage N] [--stop-stage N]
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
base=facebook/wav2vec2-base-960h
stage=1 stop_stage=7 work=$here copies=3 corpora=()
while (($#)); do
  case $1 in
    --stage) stage=$2 ;;
    --stop-stage) stop_stage=$2 ;;
    --work) work=$2 ;;
    --copies) copies=$2 ;;
    *) corpora+=("$1" "$2") ;;
  esac
  shift 2
done
runs() { ((stage <= $1 && $1 <= stop_stage)) && echo "Stage $1: $2" >&2; }

train() {
  rm -rf "${work:?}/exp/$1"
  python "$here/train.py" "$1" "$work" --model "$base"
}

if runs 1 "prepare the corpora"; then
  python "$here/../coffee/prepare.py" --work "$work" --snr 6 ${corpora[@]+"${corpora[@]}"}
fi

if runs 2 "store the posteriors of the model as it is"; then
  python "$here/select_tests.py" "$work"
  k2garb posteriors "$work/data/clean.jsonl.gz" --model "$base" -o "$work/exp/base/clean"
  for test in kitchen6 an4; do
    k2garb posteriors "$work/data/test/$test.jsonl.gz" --model "$base" -o "$work/exp/base/$test"
  done
fi

if runs 3 "make noisy copies of the tuning orders, and encode them"; then
  python "$here/augment.py" "$work" --model "$base" --copies "$copies"
  python "$here/train.py" encode "$work" --model "$base"
fi

if runs 4 "train on slot labels"; then
  train labels
fi

if runs 5 "train on greedy transcripts"; then
  train greedy
fi

if runs 6 "store the adapted models' posteriors"; then
  for name in labels greedy; do
    for test in kitchen6 an4 clean; do
      k2garb posteriors "$work/data/test/$test.jsonl.gz" --model "$work/exp/$name/model" -o "$work/exp/$name/$test"
    done
  done
fi

if runs 7 "decode and write RESULTS.md"; then
  PYTHONPATH="$here/../coffee${PYTHONPATH:+:$PYTHONPATH}" python "$here/evaluate.py" "$work"
fi
