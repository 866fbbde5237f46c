# A G1 follows a motion clip with all 29 joints, from its own sensors alone. For another clip, set
# `motion.file`; docs/motions.md says how to bind its columns.
# This is a study, and not for a robot: the policy falls too often for the gate.
extends: robots/g1/g1.yaml
seed: 1

budget:
  samples: 60_000_000  # for a dance; a clip in which the feet stay down needs a fifth of that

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
  action_scale: {"*": 0.35, "waist_*": 0.1, "*_shoulder_*": 0.1, "*_elbow_*": 0.1, "*_wrist_*": 0.05,
                 "*_hip_yaw_*": 0.2, "*_hip_roll_*": 0.25, "*_ankle_roll_*": 0.3}

events:
  reset_joints: {offset_rad: 0.05}

signals:
  body_error_m: >-
    motion_distance(torso_link, pelvis, '*_hip_roll_link', '*_knee_link', '*_ankle_roll_link',
    '*_shoulder_roll_link', '*_elbow_link', '*_wrist_yaw_link')
  tilt_error: norm(gravity - motion_base[0:3])
  height_error_m: base_height - motion_base[9]
  lift_error_m: >-  # of one foot above the other, since a retargeted clip may hover
    (position(left_ankle_roll_link).z - position(right_ankle_roll_link).z)
    - (motion_position(left_ankle_roll_link).z - motion_position(right_ankle_roll_link).z)

observations:
  actor:  # only what the robot measures, and the clip that the policy carries
    base_ang_vel: {frames: 3}
    gravity: {frames: 3}
    joint_pos: {}
    joint_vel: {joints: &legs ["*_hip_*", "*_knee_*", "*_ankle_*"]}
    last_action: {}
    motion_joint_pos: {}
    motion_joint_vel: {}
    motion_base: {}
    motion_base_soon: {type: motion_base, ahead_s: 0.2}
    leg_history: {type: joint_pos, joints: *legs, frames: 4}  # shows the speed, which the robot cannot measure
  critic:
    base_lin_vel: {}
    base_height: {}
    foot_air_time: {}
    draws: {}
    errors: {type: expression, value: "join(body_error_m, lift_error_m, motion_time, foot_height, joint_vel('*_hip_*'))"}

rewards:  # per second
  alive: {weight: 1}
  bodies: {type: expression, weight: 2, value: "exp(-mean(body_error_m^2) / 0.1^2)"}
  joints: {type: expression, weight: 0.5, value: "exp(-mean((joint_pos - motion_joint_pos)^2) / 0.2^2)"}
  posture: {type: expression, weight: 1, value: "exp(-(tilt_error / 0.3)^2 - (height_error_m / 0.1)^2)"}
  velocity: {type: expression, weight: 2, value: "exp(-sum((base_lin_vel - motion_base[3:6])^2) / 0.4^2)"}
  turning: {type: expression, weight: 0.5, value: "exp(-sum((base_ang_vel - motion_base[6:9])^2) / 1.5^2)"}
  action_rate: {weight: -0.02}
  hard_steps: {type: peak_force_weights, weight: -0.5, above: 2.2}
  fall: {type: termination, weight: -3}  # once
  lift: {type: expression, weight: 1.5, value: "exp(-(lift_error_m / 0.07)^2)"}  # `bodies` hardly notices a missed step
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

rollout: {envs: 1024, steps: 16}
network: {actor: [192, 128], critic: [256, 128], initial_std: 0.35}
ppo: {epochs: 2, minibatches: 6, gamma: 0.98, reward_scale: 0.15, entropy_weight: 0, target_kl: 0.06, anneal_samples: 64_000_000}
