# A Panda on a table, commanded as the shipped experiments command it.
extends: ../robots/panda/panda.yaml

physics: {timestep_ms: 4.1667, disable: [island, midphase]}
control: {rate_hz: 120, lookahead_ms: 33}

sensors:  # for the driver `sim`
  joint_pos: {gaussian_rad: 0.0002}
  joint_vel: {gaussian_rad_s: 0.01}

randomizers:  # the parameters to fit, with their prior ranges
  joint_friction_scale: {range: [0, 8], joints: "panda_joint?"}
  joint_damping_scale: {range: [0, 8], joints: "panda_joint?"}
  latency_ms: {range: [0, 200], nominal: 0}
  actuator_gain_scale: {range: [0.3, 2]}
  armature_scale: {range: [0.3, 3]}
  payload_kg: {range: [0, 3], nominal: 0, bodies: panda_link7, z_m: 0.21}

rig:
  max_fit_s: 15
  excitation: {amplitude: {"panda_joint?": 0.3}, high_hz: 3}
