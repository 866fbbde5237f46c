# A UR5e on a table. The columns are named as its RTDE interface names them.
extends: ../robots/ur5e/ur5e.yaml

physics: {timestep_ms: 4, disable: [island, midphase]}
control: {rate_hz: 125}

sensors:  # for the driver `sim`
  joint_pos: {gaussian_rad: 0.0002}
  joint_vel: {gaussian_rad_s: 0.01}

randomizers:  # the parameters to fit, with their prior ranges
  joint_friction_scale: {range: [0, 8]}
  joint_damping_scale: {range: [0, 8]}
  latency_ms: {range: [0, 200], nominal: 0}
  actuator_gain_scale: {range: [0.3, 2]}
  armature_scale: {range: [0.3, 3]}
  payload_kg: {range: [0, 5], nominal: 0, bodies: wrist_3_link, y_m: 0.15}

rig:
  columns: {target: "target_q_{index}", position: "actual_q_{index}", velocity: "actual_qd_{index}"}
  max_fit_s: 15
  excitation: {amplitude: 0.3, high_hz: 3}
