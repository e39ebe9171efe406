#!/usr/bin/env bash
# Perplexity on real calls with 100, 1,000 and all training turns.
# Usage: [stage=N] [work=DIR] run.sh DSTC2_DIR
set -euo pipefail
here=$(dirname "$0")
corpus=${1:?Give the folder that holds DSTC2}
stage=${stage:-1} work=${work:-$here}
data=$work/data exp=$work/exp

if ((stage <= 1)); then
  python "$here/prepare.py" "$corpus" "$data"
fi

# One row of the table: a name, then options of `k2garb build`.
row() {
  local name=$1 turns
  shift
  printf '| %s |' "$name"
  for turns in 100 1000 all; do
    local lang=$exp/${name//[ ,:]/_}/$turns
    mkdir -p "$lang"
    k2garb build -o "$lang" --text "$data/train-$turns.jsonl.gz" --vocab "$data/vocab.txt" "$@" >"$lang/build.txt"
    k2garb lm ppl "$lang" "$data/test.jsonl.gz" --json >"$lang/test.json"
    python -c 'import json, sys; r = json.load(sys.stdin); assert not r["oov"]; print(end=" %.2f |" % r["perplexity"])' \
      <"$lang/test.json"
  done
  echo
}

if ((stage <= 2)); then
  classes=(--classes "$data/classes.json")
  both=("${classes[@]}" --grammar "$here/restaurant.jsgf")
  printf '| model | 100 turns | 1,000 | all |\n| --- | --- | --- | --- |\n'
  for smoothing in witten-bell kneser-ney absolute katz; do
    row "word trigram, $smoothing" --lm ngram --smoothing $smoothing
  done
  row "class trigram" --lm ngram "${classes[@]}"
  row "class trigram, grammar n-grams merged" --lm ngram "${both[@]}" --merge ngrams
  row "class trigram, grammar sentences added" --lm ngram "${both[@]}" --merge sentences
  row "auto: text"
  row "auto: text, classes" "${classes[@]}"
  row "auto: text, classes, grammar" "${both[@]}"
fi
