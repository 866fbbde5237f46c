# The Go2 crosses go2_rough's ground blind. A teacher that sees the ground learns first, and then a
# student with a memory learns to act as it would.
extends: go2_rough.yaml

budget:
  samples: 5_000_000

teacher:
  samples: 3_500_000

observations:
  actor:
    height_scan: null
  critic:
    height_scan: {x_m: [-0.45, 0.6], y_m: [-0.3, 0.3], spacing_m: 0.15}

network: {recurrent: gru}
