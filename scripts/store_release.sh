#!/usr/bin/env bash
# Usage: store_release.sh BIN FOLDER
# Writes small samples of all that users store, which later releases must open: see CONTRIBUTING.md.
set -euo pipefail

PATH=$(realpath "$1"):$PATH
out=$2
mkdir "$out"
scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT
tiny=(--set 'rollout={envs: 2, steps: 4}' --set 'network={actor: [4], critic: [4]}' --set ppo.minibatches=1)

store_verdict() {
  landfall gate "$1" --out "$scratch/gate.html" \
    --set 'gate={episodes: 2, draws: 1, episodes_per_draw: 1, bullet_episodes: 0, sweep_episodes: 0}' || [[ $? == 1 ]]
}

# A run of three updates, its export, and the curves of a fourth that was never interrupted.
store_run() {
  local name=$1
  shift
  landfall train "$@" "${tiny[@]}" --set budget.samples=24 --out "$out/runs/$name"
  landfall train "$@" "${tiny[@]}" --set budget.samples=32 --out "$scratch/$name"
  cp "$scratch/$name/metrics.csv" "$out/runs/$name.csv"
  rm "$out/runs/$name/training.html"
  [[ $name != legs ]] || store_verdict "$out/runs/$name"
  landfall export "$out/runs/$name" --out "$out/exports/$name"
}
store_run legs tests/data/everything.yaml
store_run arm panda_lift_depth --set 'teacher={samples: 8, network: [4]}' \
  --set 'network={recurrent: gru, recurrent_width: 4}' --set 'signals.depth={width: 12, height: 12}'

# Experiment 1 has succeeded, though an episode diverged, and 2 waits for a worker.
landfall-learner --listen 127.0.0.1:0 --data-dir "$out/queue" >"$scratch/address" 2>&1 &
until LANDFALL_LEARNER=$(grep -oP 'listening on \K[0-9.:]+' "$scratch/address"); do sleep 0.1; done
export LANDFALL_LEARNER
landfall-worker --name sample &
landfall submit tests/data/cartpole.yaml "${tiny[@]}" --set budget.samples=24 --wait \
  --set 'rewards.odd={type: expression, weight: 1, value: sqrt(0.3 - time)}'
kill %2 && wait %2
landfall submit tests/data/cartpole.yaml "${tiny[@]}" --set budget.samples=32
kill %1 && wait %1

protoc --include_imports --descriptor_set_out="$out/protos.binpb" proto/*.proto
