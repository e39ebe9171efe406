#!/usr/bin/env bash
# Run every benchmark, and write RESULTS.md. Nothing else should be running. It takes about 25 minutes.
# Usage: run.sh [COFFEE_WORK_DIR]    after stage 2 of egs/coffee/run.sh
# It needs `pip install ".[bench]"`, Debian's sctk and irstlm, and .ci/install_k2.sh (or K2_PYTHON, a Python with k2).
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
coffee=$(cd "${1:-$here/../coffee}" && pwd)
k2_python=${K2_PYTHON:-$here/../../.venv-k2/bin/python}
cd "$here"

{
  cpu=$(sed -n 's/^model name\s*: //p' /proc/cpuinfo | head -1)
  grep -qw avx512_bf16 /proc/cpuinfo && cpu+=", with AVX-512 BF16"
  printf '# Speed\n\nMade by `egs/speed/run.sh` on %s cores of an %s. ' "$(nproc)" "$cpu"
  printf 'Peers run side by side in the same run.\nThere is [no GPU figure](../../docs/gpu.md).\n\n'
  python bench_end_to_end.py "$coffee"
  python bench_start.py
  "$k2_python" bench_search.py "$coffee"
  "$k2_python" bench_lm_search.py
  "$k2_python" bench_loss.py
  python bench_contexts.py
  python bench_live.py --grammar ../coffee/coffee.jsgf "$coffee"/data/{clean,kitchen6}.jsonl.gz
  python bench_service.py delays "$coffee"/data/clean.jsonl.gz --grammar ../coffee/coffee.jsgf --rule coffeeDrink
  python bench_service.py memory
  python bench_jobs.py
  python bench_lm.py
  python bench_grammar.py
  python bench_scoring.py
} | tee RESULTS.md.new
mv RESULTS.md.new RESULTS.md
