# go2_walk_base for a fleet: 4,096 environments in 128 shards, and 32,768 samples an update.
extends: go2_walk_base.yaml

# Promotion needs whole episodes, and one episode in every environment takes 2 M samples.
budget:
  samples: 10_000_000

rollout:
  envs: 4096
  steps: 8

ppo:
  minibatches: 16
