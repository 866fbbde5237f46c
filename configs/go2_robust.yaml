# The Go2 with randomizers for its known sim-to-real gaps. Joint friction and damping are centred on
# a fit to a real Go2's log. This experiment's policy has never run on a robot.
extends: go2_walk_base.yaml

budget:
  samples: 10_000_000

control:
  filter_ms: 8

sensors:
  joint_pos: {resolution_rad: 0.0004}
  base_ang_vel: {bias_rad_s: 0.02, drift_rad_s: 0.002, scale_error: 0.02}
  base_quat: {correlated_rad: 0.01, correlation_s: 1}

signals:  # the drift counts only while the command has been zero since the start
  drift_m: "(largest(abs(command)) == 0) * (time <= 5) * clip(base_pos[:2] - initial(base_pos[:2]), -0.08, 0.08)"

observations:
  critic:
    drift_m: {}
  actor:  # the extra frames let the policy infer delay and load
    base_ang_vel: {frames: 2}
    joint_pos: {frames: 2}
    last_action: {frames: 2}

rewards:
  standing_speed: {weight: -1}
  standing_drift: {type: expression, weight: -10, value: norm(drift_m)}
  foot_slip_m_s: {weight: -0.05}
  action_chatter: {weight: -0.05}
  penetration_mm: {weight: 0, above: 2}
  fall: {type: termination, weight: -3}  # once
reward_floor: null

measures:
  foot_slip_m_s: {}
  action_chatter: {}
  torque_saturation: {}

randomizers:  # these ranges are the first stage's
  mass_scale: {range: [0.95, 1.05]}
  payload_kg: {range: [0, 1], x_m: [-0.1, 0.1], y_m: [-0.03, 0.03], z_m: 0.08}
  com_offset_m: {range: [-0.015, 0.015]}
  friction: {range: [0.6, 1]}
  contact_time_ms: {range: [10, 12]}
  contact_impedance: {range: [0.98, 0.99]}

  latency_ms: {range: [0, 10]}
  jitter_ms: {range: [0, 2]}
  packet_loss: {range: [0, 0.02]}
  imu_latency_ms: {type: latency_ms, range: [0, 4], signals: [base_ang_vel, base_quat]}
  imu_misalignment_rad: {range: [0, 0.02]}

  actuator_gain_scale: {range: [0.95, 1.05], each: true}
  strength_scale: {range: [0.95, 1.05], each: true}
  joint_zero_offset_rad: {range: [-0.02, 0.02], each: true}
  motor_lag_ms: {range: [0, 2]}
  motor_speed: {type: no_load_speed_rad_s, range: 30.1, joints: ["*_hip_joint", "*_thigh_joint"], stall_ratio: 1.8}
  calf_motor_speed: {type: no_load_speed_rad_s, range: 15.7, joints: "*_calf_joint", stall_ratio: 1.8}
  armature_scale: {range: [1, 1.5]}
  joint_damping_scale: {range: [0.5, 2.5], each: true}
  hip_damping: {type: joint_damping, range: [0.1, 0.9], joints: "*_hip_joint"}
  thigh_friction_nm: {type: joint_friction_nm, range: [0, 0.4], joints: "*_thigh_joint"}
  calf_friction_nm: {type: joint_friction_nm, range: [0, 1], joints: "*_calf_joint", each: true}

  push_m_s: {range: [0, 0.2], interval_s: 5}

curriculum:
  promote_above: 0.8
  stages:
    - {}
    - ranges:
        mass_scale: [0.8, 1.2]
        payload_kg: [0, 3]
        friction: [0.3, 1.3]
        latency_ms: [0, 30]
        actuator_gain_scale: [0.85, 1.15]
        calf_friction_nm: [0, 1.5]
        push_m_s: [0.4, 1.2]  # harder than in evaluation, so that those pushes leave a margin
      weights: {peak_force_weights: -3, penetration_mm: -0.15, fall: -6}
  evaluation: {ranges: {push_m_s: 0.5}}

ppo: {epochs: 3, anneal_samples: 10_500_000}
