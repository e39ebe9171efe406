#!/usr/bin/env bash
# Test and time k2garb on a GPU host, from the inputs that prepare.py wrote. See README.md.
# Usage: [DATA=folder] run.sh [PART...]. The report goes to standard output, and the log to standard error.
# With NUMBA_ENABLE_CUDASIM=1, it runs on the CPU at toy size.
set -uo pipefail
root=$(realpath "$(dirname "$0")/../..")
DATA=$(realpath -m "${DATA:-$root/egs/gpu/data}")
if [ ! -d "$DATA/lang" ]; then
  echo "$DATA has no inputs. Make them with egs/gpu/prepare.py, where k2garb is installed." >&2
  exit 1
fi

SCRATCH=$(mktemp -d) || exit
trap 'rm -rf "$SCRATCH"' EXIT
cd "$root" || exit
export DATA SCRATCH NUMBA_ENABLE_CUDASIM=${NUMBA_ENABLE_CUDASIM:-0} PYTHONUNBUFFERED=1 HF_HUB_OFFLINE=1
export HF_ASSETS_CACHE=$SCRATCH/assets  # Converted random weights must not push real ones out of the cache.
export PYTHONPATH=$root/plugin:$root/egs/gpu:$root/egs/speed:$SCRATCH/site${PYTHONPATH:+:$PYTHONPATH}

if [ "$NUMBA_ENABLE_CUDASIM" = 0 ]; then
  python3 -m zipfile -e "$DATA/libraries.zip" "$SCRATCH/site"
fi

part() {  # The limits, in seconds, add up to under ten minutes.
  case $1 in
    launch) timeout -k 2 50 python3 egs/gpu/launch.py ;;
    job) timeout -k 2 160 python3 egs/gpu/bench_job.py ;;
    peer) timeout -k 2 80 python3 egs/gpu/bench_peer.py ;;
    precision) timeout -k 2 40 python3 egs/gpu/check_precision.py ;;
    others) timeout -k 2 50 python3 egs/gpu/check_others.py ;;
    thread) timeout -k 2 40 python3 egs/gpu/bench_thread.py ;;
    engines) timeout -k 2 90 python3 egs/gpu/bench_engines.py ;;
    tests)
      timeout -k 2 70 python3 -m pytest -q -p no:cacheprovider -m cuda tests/search > "$SCRATCH/tests"
      local status=$?
      cat "$SCRATCH/tests" >&2
      printf '## Tests\n\nThe tests marked `cuda`: %s.\n\n' "$(tail -n 1 "$SCRATCH/tests")"
      return $status ;;
    *) echo "There is no part '$1'. The parts are: ${parts[*]}." >&2; return 2 ;;
  esac
}

parts=(launch job peer precision engines others thread tests)
[ $# = 0 ] && set -- "${parts[@]}"
printf '# Results on a GPU\n\n'
failed=0
for name in "$@"; do
  start=$SECONDS
  part "$name" || { printf '**The part `%s` failed, with the exit status %s.**\n\n' "$name" $?; failed=1; }
  echo "$name took $((SECONDS - start)) s." >&2
done
exit $failed
