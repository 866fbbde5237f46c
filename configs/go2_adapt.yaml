# The Go2's load and its motors' strength change as it walks, and its memory learns to tell.
extends: go2_walk_base.yaml

budget:
  samples: 2_500_000

randomizers:
  payload_kg: {range: [0, 3], z_m: 0.08, redraw_s: 3}
  strength_scale: {range: [0.9, 1.1], redraw_s: 4}

curriculum:
  promote_above: 0.5
  stages:
    - {}
    - ranges: {payload_kg: [0, 8], strength_scale: [0.6, 1.3], latency_ms: [0, 8]}

network: {recurrent: gru, recurrent_width: 64}
