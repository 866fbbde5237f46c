#!/usr/bin/env bash
# Prints the commit that --version names. Uncommitted changes to the code add their hash, so that a
# learner can tell apart builds that might compute differently.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! test -e .git || ! commit=$(git rev-parse --short=12 HEAD 2>/dev/null); then
  echo unknown
  exit
fi
code=('*.cc' '*.h' '*.proto' '*CMakeLists.txt' cmake environment.yml)
changes=$(
  git diff --no-ext-diff --no-color --full-index HEAD -- "${code[@]}"
  git ls-files --others --exclude-standard -- "${code[@]}" | git hash-object --stdin-paths
)
echo "$commit${changes:+.modified.$(git hash-object --stdin <<<"$changes" | cut -c1-8)}"
