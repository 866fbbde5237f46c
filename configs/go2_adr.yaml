# The Go2 with automatic domain randomization (ADR). Each end of a range moves outwards once the
# policy succeeds in the episodes that are pinned to that end.
extends: go2_walk_base.yaml

budget:
  samples: 7_000_000

observations:
  actor:  # the extra frames let the policy infer delay and load
    base_ang_vel: {frames: 2}
    joint_pos: {frames: 2}
    last_action: {frames: 2}

rewards:
  fall: {type: termination, weight: -3}  # once

randomizers:
  contact_impedance: {range: 0.98}  # on the model's softer feet, the heaviest robots sink over 3 mm

curriculum:
  stages: [{}]
  adr:
    steps: 5
    window_episodes: 12
    widen_above: 0.8
    narrow_below: 0.5
    limits:
      mass_scale: [0.5, 1.6]
      friction: [0.2, 1.5]
      latency_ms: [0, 35]
      joint_damping_scale: [0.5, 2]
      actuator_gain_scale: [0.75, 1.25]

network: {symmetric: true}
ppo: {epochs: 3, anneal_samples: 7_500_000}
