# go2_walk_base for a fleet: 2,048 environments in 128 shards, and 32,768 samples an update.
extends: go2_walk_base.yaml

# Promotion needs whole episodes, and one episode in every environment takes 1 M samples.
budget:
  samples: 10_000_000

# The environments' states travel once in a round, so shorter rounds would move more bytes.
rollout:
  envs: 2048
  steps: 16
  shard_envs: 16

ppo:
  minibatches: 16
