#!/usr/bin/env bash
# Install k2garb into .venv-oldest, on the oldest supported Python and with the lowest versions that it declares.
set -euo pipefail
cd "$(dirname "$0")/.."
python=python$(sed -n 's/^requires-python = ">=\(.*\)"/\1/p' pyproject.toml)
[[ -x .venv-oldest/bin/python ]] || "$python" -m venv .venv-oldest
.venv-oldest/bin/python -m pip install --quiet --disable-pip-version-check uv
.venv-oldest/bin/uv pip install --quiet --python .venv-oldest --resolution lowest-direct --only-binary :all: \
  --no-binary k2garb,gruut-lang-en,intervaltree --editable ".[torchaudio]" "pytest>=9" "hypothesis>=6.170" "onnx>=1.24"
