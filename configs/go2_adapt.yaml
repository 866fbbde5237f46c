# The Go2's load and its motors' strength change as it walks. A teacher that is told of them learns
# first, and then a student with a memory learns to act as it would.
extends: go2_walk.yaml

budget:
  samples: 2_500_000

teacher:
  samples: 2_000_000

randomizers:
  payload_kg: {range: [0, 3], z_m: 0.08, redraw_s: 3}
  strength_scale: {range: [0.9, 1.1], redraw_s: 4}

curriculum:
  promote_above: 0.5
  stages:
    - {}
    - ranges: {payload_kg: [0, 10], strength_scale: [0.55, 1.4], latency_ms: [0, 8]}

network: {recurrent: gru, recurrent_width: 64}
rollout: {envs: 96, steps: 24}
