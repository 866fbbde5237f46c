# A Go2 learns to follow velocity commands on flat ground. tasks/walk.yaml has the task itself, and
# `landfall reference` describes every key and term.
extends: go2_walk_base.yaml

budget:
  samples: 2_400_000

# A symmetric network shares what it learns between the left and right legs, which halves the
# samples needed. For a task that treats the two sides differently, extend go2_walk_base.
network: {symmetric: true}
rollout: {envs: 128, steps: 16}
ppo: {anneal_samples: 2_600_000}

rewards:
  hard_steps: {type: peak_force_weights, weight: 0, above: 1.6}
  fall: {type: termination, weight: -0.5}  # once
reward_floor: null

curriculum:
  stages:  # the stages of tasks/walk.yaml, with a penalty on hard steps once the robot walks
    - commands: {velocity: {standing_share: 0}}
    - ranges: {mass_scale: [0.8, 1.2], friction: [0.5, 1.1], latency_ms: [0, 8]}
      commands: {velocity: {standing_share: 0.15}}
      weights: {hard_steps: -3, action_rate: -0.06, fall: -3}
    - ranges:
        mass_scale: [0.6, 1.4]
        friction: [0.3, 1.3]
        latency_ms: [0, 20]
        joint_damping_scale: [0.8, 1.2]
        actuator_gain_scale: [0.9, 1.1]
