#!/usr/bin/env bash
# Usage: fuzz.sh BUILD SECONDS JOBS [TARGET]...
# Fuzzes each target for that long. BUILD/fuzz/TARGET keeps its corpus, its log and what it found.
set -euo pipefail

export build=$1 seconds=$2
jobs=$3
shift 3

fuzz() {
  local folder=$build/fuzz/$1
  mkdir -p "$folder"
  # The targets write their inputs to files, and sync them.
  if TMPDIR=/dev/shm LANDFALL_FUZZ_TARGET=$1 LANDFALL_FUZZ_SEEDS=$folder/corpus "$build/bin/landfall-fuzz" \
    -max_total_time="$seconds" -timeout=60 -rss_limit_mb=6000 -artifact_prefix="$folder/" \
    "$folder/corpus" >"$folder/log" 2>&1; then
    echo "$1: $(tail -n 1 "$folder/log")"
  else
    echo "$1: FAILED; see $folder/log"
    return 1
  fi
}
export -f fuzz

# shellcheck disable=SC2016  # The inner shell expands it.
if (($#)); then printf '%s\n' "$@"; else "$build/bin/landfall-fuzz"; fi |
  xargs --max-procs="$jobs" --max-args=1 bash -c 'fuzz "$0"'
