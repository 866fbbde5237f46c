# A biped follows velocity commands on flat ground. A file that extends this one adds the robot and
# the names of its feet and geoms, as g1_walk does.
extends: walk.yaml

budget:
  samples: 30_000_000

episode:
  length_s: 20

commands:
  velocity: {vx_m_s: [-0.5, 1], vy_m_s: [-0.4, 0.4], yaw_rate_rad_s: [-0.8, 0.8]}

observations:
  actor:  # the history shows the robot's speed, which it cannot measure, and a push
    base_ang_vel: {frames: 4}
    gravity: {frames: 4}
    joint_pos: {frames: 5}
    last_action: {frames: 2}
    clock: {frequency_hz: &strides_per_s 1.45}

rewards:  # per second
  track_velocity: {weight: 4, width_m_s: 0.35}
  rough_velocity: {type: track_velocity, weight: 2, width_m_s: 0.9}  # has a slope where the error is large
  track_yaw_rate: {weight: 3, width_rad_s: 0.6}
  alive: {weight: 2.5}
  gait_contact: {weight: 2, frequency_hz: *strides_per_s, stance_share: 0.55}
  gait_clearance: {weight: -4, height_m: 0.05, frequency_hz: *strides_per_s, stance_share: 0.55}
  gait_load: {weight: -7, frequency_hz: *strides_per_s, stance_share: 0.55}  # without it, standing is a trap
  high_steps: {type: expression, mirror: same, weight: -5, value: "sum(max(foot_height - 0.08, 0))"}
  stamping:  # the square of a foot's downward speed just above the ground
    type: expression
    mirror: same
    weight: -2
    value: "sum((foot_height < 0.03) * (min(foot_height - previous(foot_height), 0) / dt)^2)"
  peak_force_weights: null
  hard_steps: {type: peak_force_weights, weight: -2, above: 1.8}
  roll_pitch_rate: {weight: -0.1}
  tilt: {weight: -10}
  pose: {weight: -2}
  torque: {weight: -2e-5}
  action_rate: {weight: -0.02}
  fall: {type: termination, weight: -12}  # once

terminations:
  tilted: {max_deg: 45}

randomizers:
  push_m_s: {range: 0.2}

curriculum:
  promote_above: 0.2  # exploration shakes a biped so much that few training episodes succeed
  stages:
    - commands: {velocity: {standing_share: 0.1}}
    - ranges:
        mass_scale: [0.85, 1.15]
        friction: [0.4, 1.25]
        latency_ms: [0, 20]
        actuator_gain_scale: [0.9, 1.1]
        push_m_s: [0.2, 0.6]

rollout: {envs: 512, steps: 16}
network: {actor: [128, 128], critic: [256, 128], initial_std: 0.6}
ppo: {epochs: 3, gamma: 0.98, reward_scale: 0.15, entropy_weight: 0.003, target_kl: 0.03, anneal_samples: 32_000_000}
