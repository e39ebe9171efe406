#!/usr/bin/env bash
# Usage: run.sh NOISE DIGITS HOME [STAGE]. Run ../home/run.sh first, and stages 1 and 2 of ../coffee/run.sh with
# --offtopic and --an4. NOISE is the coffee corpus's kitchen noise, DIGITS the folder of the Free Spoken Digit Dataset's
# recordings, and HOME that of the home commands.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
noise=${1:?Give the noise} digits=${2:?Give the digits} home=${3:?Give the home commands} stage=${4:-1}
parts=(fit dev report)
runs() { ((stage <= $1)) && echo "Stage $1: $2" >&2; }

if runs 1 "synthesise the sentences"; then
  for part in "${parts[@]}"; do
    python "$here/synthesize.py" "$part" --noise "$noise"
  done
fi

if runs 2 "store the models' posteriors"; then
  for model in wav2vec2=facebook/wav2vec2-base-960h parakeet=nvidia/parakeet-ctc-0.6b tdt=nvidia/parakeet-tdt-0.6b-v3; do
    for part in "${parts[@]}"; do
      k2garb posteriors "$here/data/$part.jsonl.gz" --model "${model#*=}" -o "$here/exp/${model%=*}/$part"
    done
    k2garb posteriors "$digits" --model "${model#*=}" -o "$here/exp/${model%=*}/digits"
  done
fi

if runs 3 "fit the verifier, and replace the package's weights"; then
  PYTHONPATH=$here/../home${PYTHONPATH:+:$PYTHONPATH} python "$here/fit.py" "$home"
fi

if runs 4 "decode and write RESULTS.md"; then
  python "$here/evaluate.py"
fi
