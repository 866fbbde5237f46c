# The experiment as it is trained. landfall-train-sha256:dd034ac166dc9d4999eb404c364cbac2a98b1fcab9c65209275217638b37ea2b
# The hash of its model's files is 0882371c0350621898ab0c0a6b4c7400d3e1ab71a38b5780b5c2cb373d7c565c.
name: everything
seed: 1
device: auto
budget:
  samples: 24
robot:
  model: model/go2.xml
  base: base
  joints: ["*"]
  feet: ["*_foot"]
  kp: 25
  kd: 0.5
  default_pose:
    "?L_hip_joint": 0.1
    "?R_hip_joint": -0.1
    "F?_thigh_joint": 0.8
    "R?_thigh_joint": 1
    "*_calf_joint": -1.5
  torque_limit: {}
  speed_limit: 20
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
  mirror:
    FL_: FR_
    RL_: RR_
  passive_joints: []
scene:
  ground: plane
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
  timestep_ms: 5
  solver_tolerance: 0.0001
  disable: [island, midphase, eulerdamp]
  divergence_speed: 1000
  solver: sparse
  engine: auto
control:
  rate_hz: 50
  action_scale: 0.25
  action_clip: 10
  filter_ms: 10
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
  length_s: 10
motion:
  hold_s: 1
  blend_s: 1
  beginning_share: 0.1
  failure_share: 0.6
starts:
  share: 1
sensors:
  joint_pos:
    type: joint_pos
    uniform_rad: 0.01
    gaussian_rad: 0.002
    correlated_rad: 0
    correlation_s: 0.1
    bias_rad: 0.01
    drift_rad: 0
    scale_error: 0.01
    resolution_rad: 0.0004
    dropout: 0
    saturation_rad: 0
  joint_vel:
    type: joint_vel
    uniform_rad_s: 1.5
    gaussian_rad_s: 0
    correlated_rad_s: 0.2
    correlation_s: 0.1
    bias_rad_s: 0
    drift_rad_s: 0
    scale_error: 0
    resolution_rad_s: 0
    dropout: 0.01
    saturation_rad_s: 0
  base_ang_vel:
    type: base_ang_vel
    uniform_rad_s: 0.2
    gaussian_rad_s: 0
    correlated_rad_s: 0
    correlation_s: 0.1
    bias_rad_s: 0.02
    drift_rad_s: 0.001
    scale_error: 0
    resolution_rad_s: 0
    dropout: 0
    saturation_rad_s: 0
  base_quat:
    type: base_quat
    uniform_rad: 0.05
    gaussian_rad: 0
    correlated_rad: 0.01
    correlation_s: 0.1
    bias_rad: 0
    drift_rad:
      z: 0.01
commands:
  velocity:
    type: velocity
    vx_m_s: [-1, 1]
    vy_m_s: [-0.5, 0.5]
    yaw_rate_rad_s: [-1, 1]
    standing_share: 0.15
    interval_s: 5
events:
  reset_joints:
    type: reset_joints
    offset_rad: 0.1
    joints: "*"
  reset_base:
    type: reset_base
    clearance_m: 0.005
    yaw_rad: 3.1416
    tilt_rad: 0
    x_m: 0
    y_m: 0
    speed_m_s: 0
    spin_rad_s: 0
observations:
  actor:
    base_ang_vel:
      type: base_ang_vel
      frames: 1
      history_s: 0
    gravity:
      type: gravity
      frames: 1
      history_s: 0
    command:
      type: command
      frames: 1
      history_s: 0
    joint_pos:
      type: joint_pos
      frames: 3
      history_s: 0
    joint_vel:
      type: joint_vel
      frames: 1
      history_s: 0
    last_action:
      type: last_action
      frames: 1
      history_s: 0
    clock:
      type: clock
      frames: 1
      history_s: 0
      frequency_hz: 2
      rests: true
      alternates: true
  critic:
    base_lin_vel:
      type: base_lin_vel
      frames: 1
      history_s: 0
    base_height:
      type: base_height
      frames: 1
      history_s: 0
    foot_air_time:
      type: foot_air_time
      frames: 1
      history_s: 0
    draws:
      type: draws
      frames: 1
      history_s: 0
rewards:
  track_velocity:
    type: track_velocity
    weight: 1.5
    width_m_s: 0.5
  track_yaw_rate:
    type: track_yaw_rate
    weight: 0.75
    width_rad_s: 0.5
  alive:
    type: alive
    weight: 0.3
  gait_contact:
    type: gait_contact
    weight: 1
    frequency_hz: 2
    stance_share: 0.6
    phases:
      FL_foot: 0
      RR_foot: 0
      FR_foot: 0.5
      RL_foot: 0.5
  gait_clearance:
    type: gait_clearance
    weight: -0.5
    frequency_hz: 2
    stance_share: 0.6
    phases:
      FL_foot: 0
      RR_foot: 0
      FR_foot: 0.5
      RL_foot: 0.5
    height_m: 0.06
  vertical_velocity:
    type: vertical_velocity
    weight: -1
  roll_pitch_rate:
    type: roll_pitch_rate
    weight: -0.05
  tilt:
    type: tilt
    weight: -2.5
  torque:
    type: torque
    weight: -0.0002
  action_rate:
    type: action_rate
    weight: -0.01
  contact:
    type: contact
    weight: -0.5
    geoms: ["*_hip", "*_thigh", "*_calf", "*_shin"]
  pose:
    type: pose
    weight: -0.3
    joint_weights:
      "*": 0.2
      "*_hip_joint": 1
  standing_speed:
    type: standing_speed
    weight: -2
  standing_feet_up:
    type: standing_feet_up
    weight: -0.5
  peak_force_weights:
    type: peak_force_weights
    weight: -0.1
    above: 3
  foot_slip_m_s:
    type: foot_slip_m_s
    weight: -0.1
    above: 0
  action_chatter:
    type: action_chatter
    weight: -0.01
    above: 0
  torque_saturation:
    type: torque_saturation
    weight: -0.1
    above: 0
reward_floor: 0
terminations:
  trunk_on_ground:
    type: contact
    harmless: false
    may_succeed: false
    geoms: [trunk, head, chin]
  tilted:
    type: tilt
    harmless: false
    may_succeed: false
    max_deg: 60
success:
  velocity_error_m_s:
    type: velocity_error_m_s
    below: 0.25
  yaw_rate_error_rad_s:
    type: yaw_rate_error_rad_s
    below: 0.3
measures:
  foot_swing_s:
    type: foot_swing_s
  foot_clearance_m:
    type: foot_clearance_m
  penetration_mm:
    type: penetration_mm
  peak_force_weights:
    type: peak_force_weights
randomizers:
  mass_scale:
    type: mass_scale
    range: [0.9, 1.1]
    distribution: uniform
    bodies: []
    each: true
  friction:
    type: friction
    range: [0.4, 0.6]
    distribution: uniform
    geoms: "*_foot"
    each: true
  latency_ms:
    type: latency_ms
    range: [0.4, 10]
    distribution: uniform
    signals: "*"
    each: true
  joint_damping_scale:
    type: joint_damping_scale
    range: [0.8, 1.2]
    distribution: uniform
    joints: "*"
    each: false
  actuator_gain_scale:
    type: actuator_gain_scale
    range: [0.9, 1.1]
    distribution: uniform
    joints: "*"
    each: false
  inertia_scale:
    type: inertia_scale
    range: [1.5, 2]
    distribution: uniform
    bodies: []
    each: false
  mass_offset_kg:
    type: mass_offset_kg
    range: [-0.5, 0.5]
    distribution: uniform
    bodies: base
    each: false
  mass_kg:
    type: mass_kg
    range: [0.2, 0.3]
    distribution: normal
    bodies: "*_calf"
    each: false
  payload_kg:
    type: payload_kg
    range: [0, 2]
    distribution: uniform
    bodies: []
    x_m: [-0.1, 0.1]
    y_m: 0
    z_m: 0.1
  com_offset_m:
    type: com_offset_m
    range: [-0.02, 0.02]
    distribution: uniform
    bodies: []
    axes: "*"
    each: true
  imu_misalignment_rad:
    type: imu_misalignment_rad
    range: [0.01, 0.03]
    distribution: uniform
  joint_damping:
    type: joint_damping
    range: [0.05, 0.5]
    distribution: log_uniform
    joints: "*"
    each: false
  joint_damping_offset:
    type: joint_damping_offset
    range: [0, 0.1]
    distribution: uniform
    joints: "*"
    each: false
  joint_friction_nm:
    type: joint_friction_nm
    range: [0.2, 0.3]
    distribution: uniform
    joints: "*"
    each: false
  joint_friction_scale:
    type: joint_friction_scale
    range: [0.5, 1.5]
    distribution: uniform
    joints: "*"
    each: false
  joint_friction_offset_nm:
    type: joint_friction_offset_nm
    range: [0, 1]
    distribution: uniform
    joints: "*_calf_joint"
    each: true
  armature_kg_m2:
    type: armature_kg_m2
    range: [0.01, 0.02]
    distribution: uniform
    joints: "*"
    each: false
  armature_scale:
    type: armature_scale
    range: [1, 1.2]
    distribution: uniform
    joints: "*"
    each: false
  armature_offset_kg_m2:
    type: armature_offset_kg_m2
    range: [0, 0.005]
    distribution: uniform
    joints: "*"
    each: false
  kp:
    type: kp
    range: [24, 28]
    distribution: uniform
    joints: "*"
    each: false
  kp_scale:
    type: kp_scale
    range: [0.9, 1.1]
    distribution: uniform
    joints: "*"
    each: false
  kp_offset:
    type: kp_offset
    range: [-1, 1]
    distribution: uniform
    joints: "*"
    each: false
  kd:
    type: kd
    range: [0.5, 0.6]
    distribution: uniform
    joints: "*"
    each: false
  kd_scale:
    type: kd_scale
    range: [0.9, 1.1]
    distribution: uniform
    joints: "*"
    each: false
  kd_offset:
    type: kd_offset
    range: [0, 0.1]
    distribution: uniform
    joints: "*"
    each: false
  torque_limit_nm:
    type: torque_limit_nm
    range: [10, 11]
    distribution: uniform
    joints: "*"
    each: false
  torque_limit_scale:
    type: torque_limit_scale
    range: [0.2, 0.25]
    distribution: uniform
    joints: "*_hip_joint"
    each: false
  torque_limit_offset_nm:
    type: torque_limit_offset_nm
    range: [-20, -19]
    distribution: uniform
    joints: FL_hip_joint
    each: false
  strength_scale:
    type: strength_scale
    range: [0.9, 1.1]
    distribution: uniform
    joints: "*"
    each: true
  joint_zero_offset_rad:
    type: joint_zero_offset_rad
    range: [-0.02, 0.02]
    distribution: uniform
    joints: "*"
    each: true
  dead_band_nm:
    type: dead_band_nm
    range: [0, 0.2]
    distribution: uniform
    joints: "*"
    each: false
  load_friction:
    type: load_friction
    range: [0, 0.1]
    distribution: uniform
    joints: "*"
    each: false
  motor_lag_ms:
    type: motor_lag_ms
    range: [1, 3]
    distribution: uniform
    joints: "*"
    each: false
  no_load_speed_rad_s:
    type: no_load_speed_rad_s
    range: [8, 12]
    distribution: uniform
    joints: "*"
    each: false
    stall_ratio: 0.5
  cogging_nm:
    type: cogging_nm
    range: [0.3, 0.6]
    distribution: uniform
    joints: "*"
    each: false
    cycles: 40
    phase_rad: [-3.1416, 3.1416]
  joint_spring_nm_rad:
    type: joint_spring_nm_rad
    range: [1, 2]
    distribution: uniform
    joints: "*"
    each: false
  heat_fade:
    type: heat_fade
    range: [0.1, 0.3]
    distribution: uniform
    joints: "*"
    each: false
    time_s: 1
  torsional_friction_m:
    type: torsional_friction_m
    range: [0.005, 0.02]
    distribution: uniform
    geoms: "*"
    each: false
  rolling_friction_m:
    type: rolling_friction_m
    range: [0.001, 0.002]
    distribution: uniform
    geoms: "*"
    each: false
  contact_time_ms:
    type: contact_time_ms
    range: [10, 20]
    distribution: uniform
    geoms: "*"
    each: false
  contact_damping_ratio:
    type: contact_damping_ratio
    range: [0.7, 1]
    distribution: uniform
    geoms: "*"
    each: false
  contact_impedance:
    type: contact_impedance
    range: [0.85, 0.95]
    distribution: uniform
    geoms: "*"
    each: false
  jitter_ms:
    type: jitter_ms
    range: [1, 4]
    distribution: uniform
    signals: "*"
    each: false
  latency_histogram_scale:
    type: latency_histogram_scale
    range: [0.5, 1]
    distribution: uniform
    signals: action
    each: false
    bins: [[1, 90], [25, 10]]
  packet_loss:
    type: packet_loss
    range: [0.05, 0.1]
    distribution: uniform
    signals: "*"
    each: false
  sensor_rate_hz:
    type: sensor_rate_hz
    range: [30, 40]
    distribution: uniform
    signals: base_quat
    each: false
  push_m_s:
    type: push_m_s
    range: [0.1, 0.3]
    distribution: uniform
    interval_s: 0.3
  force_n:
    type: force_n
    range: [1, 10]
    distribution: uniform
    bodies: []
    level: true
  wind_m_s:
    type: wind_m_s
    range: [3, 6]
    distribution: uniform
    gust_share: 0.2
    gust_time_s: 1
  backlash_rad:
    type: backlash_rad
    range: [0.005, 0.02]
    distribution: uniform
    joints: "F?_thigh_joint"
    each: true
  cable_stiffness_nm_rad:
    type: cable_stiffness_nm_rad
    range: [100, 200]
    distribution: uniform
    joints: "R?_hip_joint"
    each: false
    damping_ms: 2
  size_scale:
    type: size_scale
    range: [1, 1.05]
    distribution: uniform
    bodies: RL_calf
    each: false
  sensor_fault_scale:
    type: sensor_fault_scale
    range: [1.5, 2]
    distribution: uniform
curriculum:
  promote_above: 0.85
  window_episodes: 100
  stages:
    - {}
    - ranges:
        push_m_s: [0.3, 0.6]
      weights:
        tilt: -1
    - {}
  demote_below: 0
  plateau_episodes: 0
  tracks:
    - name: pace
      after_stage: 0
      window_episodes: 20
      stages:
        - {}
        - commands:
            velocity:
              standing_share: 0.5
      after_samples: 0
  adr:
    limits:
      force_n: [1, 20]
    steps: 10
    pinned_share: 0.1
    window_episodes: 2
    widen_above: 0.8
    narrow_below: 0.5
  evaluation:
    commands:
      velocity:
        standing_share: 0
  restart: false
rollout:
  envs: 2
  steps: 4
  shard_envs: 32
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
  learning_rate: 0.001
  target_kl: 0.02
  max_gradient_norm: 1
  reward_scale: 1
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
