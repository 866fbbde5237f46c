#!/usr/bin/env bash
# Usage: pack.sh BUILD ARCHIVE
# Packs the built programs with their libraries, but without LibTorch, and the sources from which
# run.py builds LibTorch's module for the PyTorch of another machine.
set -euo pipefail

build=$1
archive=$2
readonly most_bytes=$((64 << 20))

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kit=$work/landfall-gpu-kit
for component in worker learner; do
  cmake --install "$build" --prefix "$kit" --strip --component $component >/dev/null
done
mkdir "$kit/src"
cp --recursive --parents cmake common/base learner/ppo policy "$kit/src"
cp scripts/gpu_kit/run.py "$kit"

mkdir -p "$(dirname "$archive")"
tar --create --gzip --file "$archive" --directory "$work" landfall-gpu-kit
bytes=$(stat --format=%s "$archive")
echo "$archive has $((bytes >> 20)) MiB. Unpack it, and run: python3 landfall-gpu-kit/run.py"
if ((bytes > most_bytes)); then
  echo "error: the kit must not have more than $((most_bytes >> 20)) MiB" >&2
  exit 1
fi
