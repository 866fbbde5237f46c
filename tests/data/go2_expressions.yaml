# go2_walk_base with every reward written as an expression.
extends: ../../configs/go2_walk_base.yaml

signals:
  swing: "(mod(2 * time + join(0, 0.5, 0.5, 0), 1) - 0.6) / 0.4"  # negative in stance

x-gait: &no_gait {type: expression, frequency_hz: null, stance_share: null, phases: null}

rewards:
  track_velocity:
    {type: expression, width_m_s: null, value: "exp(-sum((base_lin_vel[:2] - command[:2])^2) / 0.25)"}
  track_yaw_rate:
    {type: expression, width_rad_s: null, value: "exp(-(base_ang_vel.z - command[2])^2 / 0.25)"}
  alive: {type: expression, value: 1}
  gait_contact: {<<: *no_gait, value: mean(foot_touching == (swing < 0)) - 0.5}
  gait_clearance:
    <<: *no_gait
    height_m: null
    value: "mean(swing < 0 ? 0 : max(0, 1 - foot_height / 0.06) * sin(pi * swing))"
  vertical_velocity: {type: expression, value: base_lin_vel.z^2}
  roll_pitch_rate: {type: expression, value: "sum(base_ang_vel[:2]^2)"}
  tilt: {type: expression, value: "sum(gravity[:2]^2)"}
  torque: {type: expression, value: sum(joint_torque^2)}
  action_rate: {type: expression, value: sum((action - previous_action)^2)}
  contact: {type: expression, geoms: null, value: "sum(touching('*_hip', '*_thigh', '*_calf', '*_shin'))"}
  pose:
    type: expression
    joint_weights: null
    value: >-
      0.2 * sum((joint_pos - default_pose)^2)
      + 0.8 * sum((joint_pos('*_hip_joint') - default_pose('*_hip_joint'))^2)
  peak_force_weights: {type: expression, above: null, value: "max(0, peak_force_n / (9.81 * 15.206408) - 2.5)"}
