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

# A run whose model folder has a scan's convex parts, measured ground and a clip.
cp tests/data/cartpole.xml "$scratch"
printf 'v %s\n' '0 0 0' '0.1 0 0' '0 0.1 0' '0 0 0.1' >"$scratch/stone.obj"
printf 'f %s\n' '1 3 2' '1 2 4' '1 4 3' '2 3 4' >>"$scratch/stone.obj"
printf '%s\n' '0 0 0' '4 0 0.02' '0 4 0.04' '4 4 0.01' >"$scratch/ground.xyz"
printf '%s\n' time_s,slider 0,0 0.5,0.1 1,0 >"$scratch/clip.csv"
cat >"$scratch/scene.yaml" <<END
robot: {model: cartpole.xml, joints: slider, kp: 20, kd: 1}
scene:
  ground: rough
  terrain: {file: ground.xyz, cell_m: 1}
  objects: [{name: stone, mesh: stone.obj, unit: m, mass_kg: 0.1, position_m: [0, 1, 0.1]}]
motion: {file: clip.csv}
observations: {actor: {joint_pos: {}, motion_joint_pos: {}}}
rewards: {alive: {weight: 1}}
END
XDG_CACHE_HOME=$scratch store_run scene "$scratch/scene.yaml"

# A rig, its trajectory, the log of a drive along that, and the overlay that is fitted to the log.
mkdir "$out/rig"
cp tests/data/arm_rig.xml "$out/rig"
cat >"$out/rig/rig.yaml" <<END
robot: {model: arm_rig.xml, kp: 10, kd: 0.5, speed_limit: 6, torque_limit: 10}
randomizers: {joint_damping: {range: [0, 1]}}
rig: {starts: 1, excitation: {length_s: 4}}
END
(
  # The overlay names its log, so the paths are kept relative.
  cd "$out/rig"
  landfall excite rig.yaml --kind chirp --out trajectory.csv
  landfall-drive trajectory.csv --robot sim --option experiment=rig.yaml --option clock=lockstep \
    --log log.csv
  landfall identify rig.yaml log.csv --out overlay.yaml
  rm overlay.html
)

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
