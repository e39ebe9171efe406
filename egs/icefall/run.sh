#!/usr/bin/env bash
# One grammar and one icefall model, decoded by k2garb, by k2 and by sherpa-onnx. See docs/icefall.md.
#
# usage: run.sh [--model DIR] [--grammar FILE] [--exp DIR] [--stage N] [--stop-stage N] [AUDIO...]
#
# DIR holds model.onnx, jit_script.pt, tokens.txt and bpe.model. Without it, a tiny stand-in is trained.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)

model='' grammar=$here/../demo/cafe.jsgf exp=$here/exp stage=0 stop_stage=5
while [[ ${1:-} == --* ]]; do
  case $1 in
    --model | --grammar | --exp | --stage | --stop-stage) name=${1#--} && declare "${name/-/_}=${2:?$1 needs a value}" ;;
    *) sed -n '4s/^# //p' "$0" >&2 && exit 2 ;;
  esac
  shift 2
done
(($#)) || set -- "$here"/../demo/clips/*.flac

stage() { ((stage <= $1 && $1 <= stop_stage)) && echo "Stage $1: $2" >&2; }
has() { python -c "import $1" 2>/dev/null || { echo "Skipped: $1 cannot be imported." >&2 && false; }; }
exists() { [[ -f $1 ]] || { echo "Skipped: there is no $1, which needs a torch with TorchScript." >&2 && false; }; }

if [[ -z $model ]]; then
  model=$exp/model
  if stage 0 "train a stand-in model"; then
    rm -f "$model"/{model.onnx,jit_script.pt,tokens.txt,bpe.model}
    python "$here/tiny_model.py" "$model"
  fi
fi

if stage 1 "build the language"; then
  k2garb build --grammar "$grammar" -o "$exp/lang" >&2
fi

if stage 2 "decode with k2garb"; then
  k2garb decode "$@" --lang "$exp/lang" --model "$model" | tee "$exp/k2garb.jsonl"
fi

if stage 3 "export the graphs"; then
  k2garb export "$exp/lang" --format k2 --model "$model" -o "$exp/lang_k2" >&2
  k2garb export "$exp/lang" --format openfst --model "$model" -o "$exp/lang_openfst" >&2
fi

if stage 4 "decode with k2, as icefall does" && has k2 && exists "$model/jit_script.pt"; then
  python "$here/decode_k2.py" --model "$model/jit_script.pt" --tokens "$model/tokens.txt" \
    --lang-dir "$exp/lang_k2" "$@" | tee "$exp/k2.txt"
fi

if stage 5 "decode with sherpa-onnx" && has sherpa_onnx; then
  python "$here/decode_sherpa.py" --model "$model/model.onnx" --graph-dir "$exp/lang_openfst" "$@" |
    tee "$exp/sherpa.txt"
fi
