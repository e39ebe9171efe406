# Source this with a list of extras, such as "[test]". It installs k2garb into .venv, once, and activates that.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
[[ -x $root/.venv/bin/python ]] || "${PYTHON:-python$(<"$root/.python-version")}" -m venv "$root/.venv"
export PATH=$root/.venv/bin:$PATH
installed=$root/.venv/installed${1//[^a-z]/-}
if ! cmp -s "$root/pyproject.toml" "$installed"; then
  echo "Installing k2garb$1 into $root/.venv" >&2
  python -m pip install --quiet --disable-pip-version-check uv >&2
  # Left to itself, uv takes an old torch for the sake of the newest CUDA compiler.
  uv pip install --quiet --python "$root/.venv" "torch>=2.16" --editable "$root$1" >&2
  cp "$root/pyproject.toml" "$installed"
fi
