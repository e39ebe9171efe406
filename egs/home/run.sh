#!/usr/bin/env bash
# Usage: run.sh DATA [WORK]. DATA has a folder for each language, with grammar.yaml, turns.csv and audio/.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
data=${1:?Give the folder of the home commands} work=${2:-$here/exp}

k2garb posteriors "$data"/*/audio --model nvidia/parakeet-tdt-0.6b-v3 -o "$work"
python "$here/evaluate.py" "$data" "$work"
