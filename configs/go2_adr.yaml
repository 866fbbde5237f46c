# The Go2 with automatic domain randomization (ADR). Each end of a range moves outwards once the
# policy succeeds in the episodes that are pinned to that end.
extends: go2_walk_base.yaml

budget:
  samples: 5_000_000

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
