# The Go2 with every model of the reality gap switched on.
extends: ../../configs/go2_walk_base.yaml
robot: {speed_limit: 20}
control: {filter_ms: 10}
observations:
  actor: {joint_pos: {frames: 3}}
sensors:
  joint_pos: {gaussian_rad: 0.002, bias_rad: 0.01, resolution_rad: 0.0004, scale_error: 0.01}
  joint_vel: {correlated_rad_s: 0.2, dropout: 0.01}
  base_ang_vel: {bias_rad_s: 0.02, drift_rad_s: 0.001}
  base_quat: {correlated_rad: 0.01, drift_rad: {z: 0.01}}
rewards:
  peak_force_weights: {weight: -0.1, above: 3}
  foot_slip_m_s: {weight: -0.1}
  action_chatter: {weight: -0.01}
  torque_saturation: {weight: -0.1}
measures: {penetration_mm: {}, peak_force_weights: {}}
curriculum:
  stages: [{}, {ranges: {push_m_s: [0.3, 0.6]}, weights: {tilt: -1}}, {}]
  tracks: [{name: pace, window_episodes: 20, stages: [{}, {commands: {velocity: {standing_share: 0.5}}}]}]
  adr: {pinned_share: 0.1, window_episodes: 2, limits: {force_n: [1, 20]}}
randomizers:
  mass_scale: {range: [0.9, 1.1], each: true}
  inertia_scale: {range: [1.5, 2]}
  mass_offset_kg: {range: [-0.5, 0.5], bodies: base}
  mass_kg: {range: [0.2, 0.3], bodies: "*_calf", distribution: normal}
  payload_kg: {range: [0, 2], x_m: [-0.1, 0.1], z_m: 0.1}
  com_offset_m: {range: [-0.02, 0.02]}
  imu_misalignment_rad: {range: [0.01, 0.03]}
  joint_damping: {range: [0.05, 0.5], distribution: log_uniform}
  joint_damping_scale: {range: [0.8, 1.2]}
  joint_damping_offset: {range: [0, 0.1]}
  joint_friction_nm: {range: [0.2, 0.3]}
  joint_friction_scale: {range: [0.5, 1.5]}
  joint_friction_offset_nm: {range: [0, 1], joints: "*_calf_joint", each: true}
  armature_kg_m2: {range: [0.01, 0.02]}
  armature_scale: {range: [1, 1.2]}
  armature_offset_kg_m2: {range: [0, 0.005]}
  kp: {range: [24, 28]}
  kp_scale: {range: [0.9, 1.1]}
  kp_offset: {range: [-1, 1]}
  kd: {range: [0.5, 0.6]}
  kd_scale: {range: [0.9, 1.1]}
  kd_offset: {range: [0, 0.1]}
  torque_limit_nm: {range: [10, 11]}
  torque_limit_scale: {range: [0.2, 0.25], joints: "*_hip_joint"}
  torque_limit_offset_nm: {range: [-20, -19], joints: FL_hip_joint}
  actuator_gain_scale: {range: [0.9, 1.1]}
  strength_scale: {range: [0.9, 1.1], each: true}
  joint_zero_offset_rad: {range: [-0.02, 0.02], each: true}
  dead_band_nm: {range: [0, 0.2]}
  load_friction: {range: [0, 0.1]}
  motor_lag_ms: {range: [1, 3]}
  no_load_speed_rad_s: {range: [8, 12], stall_ratio: 0.5}
  cogging_nm: {range: [0.3, 0.6], cycles: 40}
  joint_spring_nm_rad: {range: [1, 2]}
  heat_fade: {range: [0.1, 0.3], time_s: 1}
  friction: {range: [0.4, 0.6], geoms: "*_foot", each: true}
  torsional_friction_m: {range: [0.005, 0.02]}
  rolling_friction_m: {range: [0.001, 0.002]}
  contact_time_ms: {range: [10, 20]}
  contact_damping_ratio: {range: [0.7, 1]}
  contact_impedance: {range: [0.85, 0.95]}
  latency_ms: {range: [0.4, 10], signals: "*", each: true}
  jitter_ms: {range: [1, 4], signals: "*"}
  latency_histogram_scale: {range: [0.5, 1], bins: [[1, 90], [25, 10]]}
  packet_loss: {range: [0.05, 0.1], signals: "*"}
  sensor_rate_hz: {range: [30, 40], signals: base_quat}
  push_m_s: {range: [0.1, 0.3], interval_s: 0.3}
  force_n: {range: [1, 10]}
  wind_m_s: {range: [3, 6]}
  backlash_rad: {range: [0.005, 0.02], joints: "F?_thigh_joint", each: true}
  cable_stiffness_nm_rad: {range: [100, 200], joints: "R?_hip_joint"}
  size_scale: {range: [1, 1.05], bodies: RL_calf}
  sensor_fault_scale: {range: [1.5, 2]}
