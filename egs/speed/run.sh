#!/usr/bin/env bash
# Run every benchmark, and write RESULTS.md. Nothing else should be running. It takes about 25 minutes.
# Usage: run.sh [COFFEE_WORK_DIR [AN4_POSTERIORS...]]    after stage 2 of egs/coffee/run.sh
# It needs `pip install ".[bench]"`, Debian's sctk and irstlm, and .ci/install_k2.sh (or K2_PYTHON, a Python with k2).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
coffee=$(cd "${1:-$here/../coffee}" && pwd)
k2_python=${K2_PYTHON:-$here/../../.venv-k2/bin/python}
an4=()
for manifest in "${@:2}"; do an4+=("$(realpath "$manifest")"); done
cd "$here"
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

{
  cpu=$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1)
  grep -qw avx512_bf16 /proc/cpuinfo && cpu+=", with AVX-512 BF16"
  printf '# Speed\n\nMade by `egs/speed/run.sh` on an %s. ' "$cpu"
  printf "Peers run side by side in the same run. Times are CPU time on one thread, but for the service's delays.\n\n"
  python bench_end_to_end.py "$coffee"
  python bench_start.py
  "$k2_python" bench_search.py "$coffee"
  "$k2_python" bench_lm_search.py "${an4[@]}"
  python bench_contexts.py
  python bench_live.py --grammar ../coffee/coffee.jsgf "$coffee"/data/{clean,kitchen6}.jsonl.gz
  env -u OMP_NUM_THREADS -u MKL_NUM_THREADS python bench_service.py delays \
    "$coffee"/data/clean.jsonl.gz --grammar ../coffee/coffee.jsgf --rule coffeeDrink
  python bench_service.py memory
  python bench_jobs.py
  python bench_lm.py
  python bench_grammar.py
  python bench_scoring.py
} | tee RESULTS.md.new
mv RESULTS.md.new RESULTS.md
