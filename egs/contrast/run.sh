#!/usr/bin/env bash
# Usage: run.sh NOISE DIGITS [STAGE]. Run stages 1 and 2 of ../coffee/run.sh first, with --offtopic and --an4.
# NOISE is the coffee corpus's kitchen noise, and DIGITS the folder of the Free Spoken Digit Dataset's recordings.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
noise=${1:?Give the noise and the digits} digits=${2:?Give the digits} stage=${3:-1}
runs() { ((stage <= $1)) && echo "Stage $1: $2" >&2; }

if runs 1 "synthesise the sentences"; then
  for part in fit report; do
    python "$here/synthesize.py" $part --noise "$noise"
  done
fi

if runs 2 "store the models' posteriors"; then
  for model in wav2vec2=facebook/wav2vec2-base-960h parakeet=nvidia/parakeet-ctc-0.6b; do
    for input in fit="$here/data/fit.jsonl.gz" report="$here/data/report.jsonl.gz" digits="$digits"; do
      k2garb posteriors "${input#*=}" --model "${model#*=}" -o "$here/exp/${model%=*}/${input%%=*}"
    done
  done
fi

if runs 3 "fit the verifier, and replace the package's weights"; then
  python "$here/fit.py"
fi

if runs 4 "decode and write RESULTS.md"; then
  python "$here/evaluate.py"
fi
