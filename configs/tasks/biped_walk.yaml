# A biped follows velocity commands on flat ground. A file that extends this one adds the robot and
# the names of its feet and geoms, as g1_walk does.
extends: walk.yaml

budget:
  samples: 48_000_000

episode:
  length_s: 20

commands:
  velocity: {vx_m_s: [-0.5, 1], vy_m_s: [-0.4, 0.4], yaw_rate_rad_s: [-0.8, 0.8]}

observations:
  actor:  # the history shows the robot's speed, which it cannot measure, and a push
    base_ang_vel: {frames: 3}
    gravity: {frames: 3}
    joint_pos: {frames: 3}
    last_action: {frames: 2}
    clock: {frequency_hz: &strides_per_s 1.4}

rewards:  # per second
  track_velocity: {weight: 2.5, width_m_s: 0.4}
  track_yaw_rate: {weight: 1, width_rad_s: 0.5}
  alive: {weight: 2}
  gait_contact: {weight: 2.5, frequency_hz: *strides_per_s, stance_share: 0.55}
  gait_clearance: {weight: -4, height_m: 0.05, frequency_hz: *strides_per_s, stance_share: 0.55}
  high_steps: {type: expression, mirror: same, weight: -5, value: "sum(max(foot_height - 0.08, 0))"}
  stamping:  # the square of a foot's downward speed just above the ground
    type: expression
    mirror: same
    weight: -0.5
    value: "sum((foot_height < 0.03) * (min(foot_height - previous(foot_height), 0) / dt)^2)"
  hard_steps: {type: peak_force_weights, weight: -1, above: 1.8}
  roll_pitch_rate: {weight: -0.1}
  tilt: {weight: -10}
  pose: {weight: -2}
  torque: {weight: -2e-5}
  action_rate: {weight: -0.02}
  fall: {type: termination, weight: -8}  # once

terminations:
  tilted: {max_deg: 45}

randomizers:
  push_m_s: {range: 0.2}

curriculum:
  promote_above: 0.8
  plateau_episodes: 700  # exploration shakes a biped so much that few training episodes succeed
  stages:
    - commands: {velocity: {standing_share: 0}}
    - ranges:
        mass_scale: [0.85, 1.15]
        friction: [0.4, 1.25]
        latency_ms: [0, 20]
        actuator_gain_scale: [0.9, 1.1]
        push_m_s: [0.3, 0.8]  # harder than in evaluation, so that those pushes leave a margin
      commands: {velocity: {standing_share: 0.15}}
      weights: {track_velocity: 4, track_yaw_rate: 2.5, stamping: -2, hard_steps: -3}
  evaluation: {ranges: {push_m_s: 0.5}}

rollout: {envs: 512, steps: 16}
network: {actor: [128, 128], critic: [256, 128]}
ppo: {epochs: 3, gamma: 0.98, reward_scale: 0.2, entropy_weight: 0.003, target_kl: 0.03, anneal_samples: 52_000_000}
