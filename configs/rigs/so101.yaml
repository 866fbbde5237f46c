# An SO-101 clamped to a table, with nothing in its gripper.
extends: ../robots/so101/so101.yaml

physics: {timestep_ms: 4, disable: [island, midphase]}
control: {rate_hz: 50}

randomizers:  # These are the parameters to fit, with their prior ranges.
  latency_ms: {range: [0, 100], nominal: 20}
  actuator_gain_scale: {range: [0.25, 4], each: false}
  joint_friction_scale: {range: [0, 8]}
  joint_damping_scale: {range: [0.3, 4]}

rig:
  max_fit_s: 15
  excitation: {amplitude: 0.3, high_hz: 3}
