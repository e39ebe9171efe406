#!/usr/bin/env bash
# Install k2garb, and decode three synthetic clips against a small grammar. Arguments go to `k2garb decode`.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
source "$here/../../.ci/install.sh" ""
k2garb decode "$here/clips" --grammar "$here/cafe.jsgf" --model facebook/wav2vec2-base-960h "$@"
