# A grasp learned on very soft contacts, with no price on force. The gate has to fail it.
extends: ../../configs/panda_lift.yaml

budget: {samples: 1_500_000}
rewards: {force: null}
success: {sustained_penetration_mm: null}
randomizers:
  contact_time_ms: {range: 60}
  contact_impedance: {range: 0.9}
curriculum:
  stages:
    - {}
    - ranges: {mass_scale: [0.9, 1.1], latency_ms: [25, 60]}
