# The experiment as it is trained. landfall-train-sha256:3cf82f494f4c7556bb1cec1528c93995e4863dd854acd24547f508c96f0d556d
# The hash of its model's files is 66d7c498c6d309ecb577a1a2367022ed04adb60e2df8dbafaafe2f030e14ea3a.
name: cartpole
seed: 1
device: auto
budget:
  samples: 32
robot:
  model: model/cartpole.xml
  base: pole
  joints: slider
  feet: []
  kp: 20
  kd: 1
  default_pose: {}
  torque_limit: {}
  speed_limit: {}
  actuators: []
  floating: false
  self_collision: true
  armature_kg_m2: {}
  acceleration_limit: {}
  jerk_limit: {}
  torque_rate_limit: {}
  gravity_compensation: false
  joint_damping: {}
  continuous_rating: {}
  balances: false
  held: false
  actuator_network:
    tap_ms: 10
    weights: {}
  mirror: {}
  passive_joints: [pivot]
scene:
  ground: none
  terrain:
    size_m: 40
    cell_m: 0.05
    tile_m: 4
    slope_deg: 15
    bump_m: 0.05
    bump_width_m: 0.2
    step_m: 0.1
    tread_m: 0.5
    seed: 1
physics:
  timestep_ms: 20
  divergence_speed: 1000
  solver: mujoco
  engine: auto
control:
  rate_hz: 25
  action_scale: 0.25
  action_clip: 10
  filter_ms: {}
  velocity_joints: []
  torque_joints: []
  actions: targets
  tool_rotation: steps
  tool_step_m: 0.02
  tool_step_rad: 0.06
  tool_damping: 0.05
  max_lead: 0.5
  lookahead_ms: {}
episode:
  length_s: 3
motion:
  hold_s: 1
  blend_s: 1
  beginning_share: 0.1
  failure_share: 0.6
starts:
  share: 1
sensors:
  base_ang_vel:
    type: base_ang_vel
    uniform_rad_s: 0.02
    gaussian_rad_s: 0
    correlated_rad_s: 0
    correlation_s: 0.1
    bias_rad_s: 0
    drift_rad_s: 0
    scale_error: 0
    resolution_rad_s: 0
    dropout: 0
    saturation_rad_s: 0
events:
  reset_joints:
    type: reset_joints
    offset_rad: 0.2
    joints: "*"
observations:
  actor:
    gravity:
      type: gravity
      frames: 1
      history_s: 0
    base_ang_vel:
      type: base_ang_vel
      frames: 1
      history_s: 0
    joint_pos:
      type: joint_pos
      frames: 1
      history_s: 0
    joint_vel:
      type: joint_vel
      frames: 1
      history_s: 0
  critic:
    draws:
      type: draws
      frames: 1
      history_s: 0
rewards:
  alive:
    type: alive
    weight: 1
  tilt:
    type: tilt
    weight: -2
terminations:
  tilt:
    type: tilt
    harmless: false
    may_succeed: false
    max_deg: 25
randomizers:
  mass_scale:
    type: mass_scale
    range: [0.95, 1.05]
    distribution: uniform
    bodies: []
    each: false
  latency_ms:
    type: latency_ms
    range: [0, 2]
    distribution: uniform
    signals: action
    each: false
curriculum:
  promote_above: 0.85
  window_episodes: 30
  stages:
    - {}
    - ranges:
        mass_scale: [0.8, 1.2]
        latency_ms: [0, 10]
  demote_below: 0
  plateau_episodes: 0
  adr:
    steps: 10
    pinned_share: 0.5
    window_episodes: 20
    widen_above: 0.8
    narrow_below: 0.5
  evaluation: {}
  restart: false
rollout:
  envs: 2
  steps: 4
  shard_envs: 8
  lag: 1
network:
  actor: [4]
  critic: [4]
  initial_std: 0.7
  min_std: 0.02
  max_std: 2
  symmetric: false
  recurrent: none
  recurrent_width: 128
  convolutions:
    - channels: 16
      kernel: 4
      stride: 2
    - channels: 16
      kernel: 3
      stride: 2
  image_features: 32
  activation: elu
  layer_norm: false
  output: linear
  input_clip: 5
ppo:
  epochs: 4
  minibatches: 1
  gamma: 0.97
  lambda: 0.95
  clip: 0.2
  value_clip: 0.2
  value_weight: 1
  entropy_weight: 0.005
  importance_cap: 2
  learning_rate: 0.003
  target_kl: 0.02
  max_gradient_norm: 1
  reward_scale: 1
  anneal_samples: 200000
  precision: auto
teacher:
  samples: 0
  network: [128, 128]
  latent: 0
distillation:
  learning_rate: 0.001
demonstrations:
  cloning_samples: 50000
  weight: 0.1
  own_step_weight: 0.2
imported: {}
audit:
  penetration_mm: 3
  force_multiple: 5
gate:
  min_success_rate: 0.8
  min_tail_success_rate: 0.5
  max_widened_loss: 0.15
  max_bullet_loss: 0.15
  max_rms_torque: 1
  max_chatter: 0.1
  episodes: 500
  draws: 100
  episodes_per_draw: 10
  bullet_episodes: 200
  sweep_episodes: 32
  max_peak_torque_share: 0.1
  max_harm_rate: 0.02
  max_zero_action_success_rate: 0.5
safety:
  late_periods: 3
  signal_timeout_ms: 500
  max_tilt_deg: 60
  workspace_low_m: [-1000, -1000, -0.01]
  workspace_high_m: [1000, 1000, 1000]
  damping_scale: 4
  max_start_offset_rad: 1
