#!/usr/bin/env bash
# Install the real k2 and k2garb into .venv-k2, on x86-64 Linux. Arguments are further packages.
# The last k2 that pip can find is 1.23.4, which needs torch 1.13.1; transformers cannot go beside that.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -x .venv-k2/bin/python ]] || "${PYTHON:-python3}" -m venv .venv-k2
pip() { .venv-k2/bin/python -m pip --disable-pip-version-check "$@"; }

# k2's wheels have malformed tags. A later pip refuses them, and this one would pick another Python's file.
pip install --quiet pip==23.2.1
version=$(.venv-k2/bin/python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
listing=$(pip install -vv --dry-run --ignore-installed --no-deps k2==0 2>&1 || true)
wheel=$(grep -om1 "[a-z]*://[^ ]*k2-1.23.4-py$version-none-any.whl" <<<"$listing") ||
  { echo "k2 1.23.4 has no build for Python $version. Set PYTHON to a Python 3.11." >&2 && exit 1; }

mapfile -t needs < <(sed -n '/^dependencies/,/^]/s/^ *"\([^"]*\)".*/\1/p' pyproject.toml | grep -v ^transformers)
pip install --quiet torch==1.13.1 "numpy<2" "$wheel" "${needs[@]}" hypothesis kaldi-decoder kaldilm onnx onnxruntime pytest "$@"
pip install --quiet --no-deps --editable .
.venv-k2/bin/python -c "import k2"
