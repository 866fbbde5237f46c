# The Go2 crosses go2_rough's terrain blind. A teacher that sees the terrain trains first, and then
# a recurrent student learns to imitate it. Like go2_rough, this is a study: it falls too often for the gate.
extends: go2_rough.yaml

budget:
  samples: 16_000_000

teacher:
  samples: 14_000_000

observations:
  actor:
    height_scan: null
  critic:
    height_scan: {x_m: [-0.45, 0.6], y_m: [-0.3, 0.3], spacing_m: 0.15}

network: {recurrent: gru, actor: [128, 128], critic: [128, 128]}
ppo: {anneal_samples: 14_500_000}
