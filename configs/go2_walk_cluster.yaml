# go2_walk_base for a fleet: 4,096 environments in 128 shards, and 32,768 samples an update.
extends: go2_walk_base.yaml

# A stage needs whole episodes before it can promote, and one in each environment is 2 M samples.
budget:
  samples: 10_000_000

rollout:
  envs: 4096
  steps: 8

ppo:
  minibatches: 16
