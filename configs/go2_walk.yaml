# A Go2 learns to follow velocity commands on flat ground. tasks/walk.yaml has the task itself, and
# `landfall reference` describes every key and term.
extends: go2_walk_base.yaml

budget:
  samples: 1_500_000

# What the left legs learn, the right ones know, which halves the samples. For a task that treats the
# sides differently, extend go2_walk_base.
network: {symmetric: true}
rollout: {envs: 128, steps: 16}
