#!/usr/bin/env bash
# Install the real k2 and KenLM into .venv-k2, on x86-64 Linux. Arguments are further packages.
# The last k2 that pip can find is 1.23.4, which needs Python 3.11 and torch 1.13.1, and KenLM does not build on 3.14.
# So this environment has older libraries than k2garb declares, and no transformers. It only checks against those two.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -x .venv-k2/bin/python ]] || PYENV_VERSION=3.11 "${K2_PYTHON:-python3.11}" -m venv .venv-k2
pip() { .venv-k2/bin/python -m pip --disable-pip-version-check "$@"; }

# k2's wheels have malformed tags. A later pip refuses them, and this one would pick another Python's file.
pip install --quiet pip==23.2.1 uv
listing=$(pip install -vv --dry-run --ignore-installed --no-deps k2==0 2>&1 || true)
wheel=$(grep -om1 "[a-z]*://[^ ]*k2-1.23.4-py3.11-none-any.whl" <<<"$listing") ||
  { echo "k2 1.23.4 was not found for Python 3.11. Set K2_PYTHON to a Python 3.11." >&2 && exit 1; }

mapfile -t needs < <(sed -n '/^dependencies/,/^]/s/^ *"\([a-zA-Z0-9_-]*\).*/\1/p' pyproject.toml | grep -vx 'transformers\|torch')
.venv-k2/bin/uv pip install --quiet --python .venv-k2 torch==1.13.1 "numpy<2" "tokenizers<1" "${needs[@]}" \
  graphviz hypothesis kaldi-decoder kaldilm kenlm onnx onnxruntime pytest "$@"
pip install --quiet --no-deps "$wheel"
pip install --quiet --no-deps --ignore-requires-python --editable .
.venv-k2/bin/python -c "import k2"
