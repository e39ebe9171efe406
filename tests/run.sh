#!/usr/bin/env bash
# Install k2garb, and run the tests that need no other environment. Arguments go to pytest.
set -euo pipefail
cd "$(dirname "$0")/.."
source .ci/install.sh "[test,lint]"
OMP_NUM_THREADS=1 python -m pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not k2 and not oldest" "$@"
