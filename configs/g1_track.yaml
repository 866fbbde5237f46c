# A G1 follows a motion clip with all 29 joints, from its own sensors alone. For another clip, set
# `motion.file`; docs/motions.md says how to bind its columns.
extends: robots/g1/g1.yaml
seed: 1

budget:
  samples: 30_000_000

motion:
  file: motions/g1_squat_and_wave.csv  # written by scripts/make_clip.py

physics:
  timestep_ms: 5
  solver: sparse
  solver_tolerance: 1e-4
  disable: [island, midphase, eulerdamp]

control:
  rate_hz: 50
  actions: motion_offsets
  action_scale: {"*": 0.35, "waist_*": 0.1, "*_shoulder_*": 0.1, "*_elbow_*": 0.1, "*_wrist_*": 0.05}

events:
  reset_joints: {offset_rad: 0.05}

signals:
  body_error_m: >-
    motion_distance(torso_link, pelvis, '*_hip_roll_link', '*_knee_link', '*_ankle_roll_link',
    '*_shoulder_roll_link', '*_elbow_link', '*_wrist_yaw_link')
  tilt_error: norm(gravity - motion_base[0:3])
  height_error_m: base_height - motion_base[9]

observations:
  actor:  # only what the robot measures, and the clip that the policy carries
    base_ang_vel: {frames: 3}
    gravity: {frames: 3}
    joint_pos: {}
    joint_vel: {}
    last_action: {}
    motion_joint_pos: {}
    motion_joint_vel: {}
    motion_base: {}
    motion_base_soon: {type: motion_base, ahead_s: 0.2}
  critic:
    base_lin_vel: {}
    base_height: {}
    foot_air_time: {}
    draws: {}

rewards:  # per second
  alive: {weight: 1}
  bodies: {type: expression, weight: 2, value: "exp(-mean(body_error_m^2) / 0.1^2)"}
  joints: {type: expression, weight: 0.5, value: "exp(-mean((joint_pos - motion_joint_pos)^2) / 0.2^2)"}
  posture: {type: expression, weight: 1, value: "exp(-(tilt_error / 0.3)^2 - (height_error_m / 0.1)^2)"}
  velocity: {type: expression, weight: 1, value: "exp(-sum((base_lin_vel - motion_base[3:6])^2) / 0.5^2)"}
  turning: {type: expression, weight: 0.5, value: "exp(-sum((base_ang_vel - motion_base[6:9])^2) / 1.5^2)"}
  action_rate: {weight: -0.01}
  hard_steps: {type: peak_force_weights, weight: -1, above: 2.2}
  fall: {type: termination, weight: -1}  # once
reward_floor: 0

terminations:
  fell: {type: expression, value: "tilt_error > 0.7 || abs(height_error_m) > 0.25"}

success:  # besides reaching the clip's end
  body_error_m: {type: expression, value: mean(body_error_m), below: 0.1}

randomizers:
  mass_scale: {range: [0.9, 1.1]}
  friction: {range: [0.4, 1.25]}
  latency_ms: {range: [0, 20]}
  actuator_gain_scale: {range: [0.9, 1.1]}
  push_m_s: {range: [0, 0.3]}

rollout: {envs: 512, steps: 16}
network: {actor: [256, 128], critic: [256, 128], initial_std: 0.4}
ppo: {epochs: 3, gamma: 0.98, reward_scale: 0.2, entropy_weight: 0.001, target_kl: 0.08, anneal_samples: 34_000_000}
