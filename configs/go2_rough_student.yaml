# The Go2 crosses go2_rough's terrain blind. A teacher that sees the terrain trains first, and then
# a recurrent student learns to imitate it.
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
