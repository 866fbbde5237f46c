# Following velocity commands on flat ground, through three stages of randomization. A file that
# extends this one adds the robot and the names of its feet and geoms, as go2_walk_base does.
seed: 1

budget:
  samples: 2_500_000

physics:
  timestep_ms: 5
  solver: sparse
  solver_tolerance: 1e-4
  disable: [island, midphase, eulerdamp]

control:
  rate_hz: 50
  action_scale: 0.25

episode:
  length_s: 10

sensors:
  joint_pos: {uniform_rad: 0.01}
  joint_vel: {uniform_rad_s: 1.5}
  base_ang_vel: {uniform_rad_s: 0.2}
  base_quat: {uniform_rad: 0.05}

commands:
  velocity:
    vx_m_s: [-1, 1]
    vy_m_s: [-0.5, 0.5]
    yaw_rate_rad_s: [-1, 1]
    interval_s: 5
    standing_share: &standing 0.15  # a policy that never gets a zero command marches on the spot

events:
  reset_joints: {offset_rad: 0.1}
  reset_base: {yaw_rad: 3.1416}

observations:
  actor:  # only what the robot measures
    base_ang_vel: {}
    gravity: {}
    command: {}
    joint_pos: {}
    joint_vel: {}
    last_action: {}
    clock: {frequency_hz: 2, rests: true}
  critic:  # in addition, what only the simulator knows
    base_lin_vel: {}
    base_height: {}
    foot_air_time: {}
    draws: {}

rewards:  # per second
  track_velocity: {weight: 1.5, width_m_s: 0.5}
  track_yaw_rate: {weight: 0.75, width_rad_s: 0.5}
  alive: {weight: 0.3}
  gait_contact: {weight: 1.0, frequency_hz: 2, stance_share: 0.6}
  gait_clearance: {weight: -0.5, height_m: 0.06, frequency_hz: 2, stance_share: 0.6}
  vertical_velocity: {weight: -1}
  roll_pitch_rate: {weight: -0.05}
  tilt: {weight: -2.5}
  torque: {weight: -2e-4}
  action_rate: {weight: -0.01}
  contact: {weight: -0.5}
  pose: {weight: -0.3}
  standing_speed: {weight: -2}
  standing_feet_up: {weight: -0.5}
  peak_force_weights: {weight: -2, above: 2.5}
reward_floor: 0

terminations:
  trunk_on_ground: {type: contact}
  tilted: {type: tilt, max_deg: 60}

success:  # besides lasting the whole episode
  velocity_error_m_s: {below: 0.25}
  yaw_rate_error_rad_s: {below: 0.3}

measures:
  foot_swing_s: {}
  foot_clearance_m: {}

randomizers:
  mass_scale: {range: [0.95, 1.05]}
  friction: {range: [0.7, 0.9]}
  latency_ms: {range: [0, 2]}
  joint_damping_scale: {range: [1, 1]}
  actuator_gain_scale: {range: [1, 1]}

curriculum:
  promote_above: 0.85
  window_episodes: 100
  stages:  # each changes the ranges of the one before
    - commands: {velocity: {standing_share: 0}}  # the policy learns to walk before it learns to stand
    - ranges: {mass_scale: [0.8, 1.2], friction: [0.5, 1.1], latency_ms: [0, 8]}
      commands: {velocity: {standing_share: *standing}}
    - ranges:
        mass_scale: [0.6, 1.4]
        friction: [0.3, 1.3]
        latency_ms: [0, 20]
        joint_damping_scale: [0.8, 1.2]
        actuator_gain_scale: [0.9, 1.1]
  evaluation:  # standing is easy, and would flatter the success rate
    commands: {velocity: {standing_share: 0}}

rollout:
  envs: 256
  steps: 24
  lag: 1

network:
  actor: [128, 128]
  critic: [128, 128]
  initial_std: 0.7

ppo:
  epochs: 4
  minibatches: 4
  gamma: 0.97
  lambda: 0.95
  entropy_weight: 0.005
  learning_rate: 1e-3
  target_kl: 0.02
