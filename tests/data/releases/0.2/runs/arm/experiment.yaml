# The experiment as it is trained. landfall-train-sha256:4db956d0c1e95015339ae45d8510de6d7f34c909037d8639050d56cc645536fd
# The hash of its model's files is 59981e7686c6a9ab53318c7b4cda67db836c0db87eb386c83fc703c82ca0b60b.
name: panda_lift_depth
seed: 1
device: auto
budget:
  samples: 24
robot:
  model: model/panda.xml
  joints: ["*"]
  feet: []
  kp:
    panda_joint[1-4]: 600
    panda_joint5: 250
    panda_joint6: 150
    panda_joint7: 50
    "*finger*": 1500
  kd:
    panda_joint[1-4]: 40
    panda_joint5: 15
    panda_joint6: 12
    panda_joint7: 6
    "*finger*": 20
  default_pose:
    panda_joint2: 0.2
    panda_joint4: -2.3
    panda_joint6: 2.5
    panda_joint7: 0.785
    "*finger*": 0.035
  torque_limit: {}
  speed_limit:
    panda_joint[1-4]: 2.175
    panda_joint[5-7]: 2.61
    "*finger*": 0.05
  rated_payload_kg: 3
  actuators: []
  floating: false
  self_collision: true
  tool: panda_hand_tcp
  armature_kg_m2: {}
  acceleration_limit:
    panda_joint[15]: 15
    panda_joint2: 7.5
    panda_joint3: 10
    panda_joint4: 12.5
    panda_joint[67]: 20
  jerk_limit:
    panda_joint[15]: 7500
    panda_joint2: 3750
    panda_joint3: 5000
    panda_joint4: 6250
    panda_joint[67]: 10000
  torque_rate_limit:
    "panda_joint?": 1000
  gravity_compensation: true
  joint_damping: {}
  continuous_rating:
    panda_joint2: 60
    "*finger*": 70
  balances: false
  held: false
  actuator_network:
    tap_ms: 10
    weights: {}
  mirror: {}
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
  objects:
    - name: box
      shape: box
      size_m: [0.04, 0.04, 0.04]
      position_m: [0.5, 0, 0.02]
      mass_kg: 0.1
      friction: 1
      colour: [0.85, 0.45, 0.15]
physics:
  timestep_ms: 4.1667
  solver_tolerance: 1e-05
  disable: [island, midphase]
  divergence_speed: 1000
  solver: sparse
  engine: auto
control:
  rate_hz: 30
  action_scale: 0.035
  action_clip: 1
  filter_ms: 116
  velocity_joints: []
  torque_joints: []
  actions: tool_steps
  tool_rotation: held
  tool_step_m: 0.01
  tool_step_rad: 0.06
  tool_damping: 0.05
  max_lead: 0.25
  lookahead_ms: 33
episode:
  length_s: 5
motion:
  hold_s: 1
  blend_s: 1
  beginning_share: 0.1
  failure_share: 0.6
starts:
  share: 1
signals:
  object_pose:
    type: expression
    value: join(position(box), orientation(box))
    measurable: false
    unit: SI
    frame: x y z, then w x y z, in panda_link0
  error_m:
    type: expression
    value: norm(command - position(box))
    measurable: false
    unit: SI
    frame: world
  reach_m:
    type: expression
    value: norm(position(box) - position(tool))
    measurable: false
    unit: SI
    frame: world
  grasped:
    type: expression
    value: "min(contact_force(left_finger, box), contact_force(right_finger, box)) > 1 && reach_m < 0.03"
    measurable: false
    unit: SI
    frame: world
  depth:
    type: depth_camera
    mount: panda_hand
    position_m: [0.06, 0, 0.03]
    looks: [-0.27, 0, 1]
    up: [1, 0, 0]
    width: 12
    height: 12
    view_deg: 70
    readout_ms: 0
    range_m: [0.03, 1]
sensors:
  joint_pos:
    type: joint_pos
    uniform_rad: 0
    gaussian_rad: 0.0002
    correlated_rad: 0
    correlation_s: 0.1
    bias_rad: 0
    drift_rad: 0
    scale_error: 0
    resolution_rad: 0
    dropout: 0
    saturation_rad: 0
  joint_vel:
    type: joint_vel
    uniform_rad_s: 0
    gaussian_rad_s: 0.01
    correlated_rad_s: 0
    correlation_s: 0.1
    bias_rad_s: 0
    drift_rad_s: 0
    scale_error: 0
    resolution_rad_s: 0
    dropout: 0
    saturation_rad_s: 0
  depth:
    type: depth
    gaussian_m: 0.01
    correlation_px: 1.5
    disparity_step_per_m: 0.01
    edge_dropout: 0.1
    edge_bleeding: 0.1
    shiny_dropout: 0.1
    shiny_geoms: "*_finger"
    flicker: 0.002
commands:
  goal:
    type: position
    around: world
    x_m: [0.4, 0.6]
    y_m: [-0.15, 0.15]
    z_m: [0.12, 0.3]
    distance_m: 0
    clearance_m: 0
events:
  reset_joints:
    type: reset_joints
    offset_rad: 0.05
    joints: "panda_joint?"
  place:
    type: place
    body: box
    z_m: 0
    yaw_rad: 3.1416
    tilt_rad: 0
    x_m: [-0.08, 0.08]
    y_m: [-0.12, 0.12]
    speed_m_s: 0
    spin_rad_s: 0
observations:
  actor:
    joint_pos:
      type: joint_pos
      frames: 1
      history_s: 0
    joint_vel:
      type: joint_vel
      frames: 1
      history_s: 0
    target_lead:
      type: target_lead
      frames: 1
      history_s: 0
    last_action:
      type: last_action
      frames: 1
      history_s: 0
    to_goal:
      type: offset
      frames: 1
      history_s: 0
      to: command
      from: tool
      knee_m: 0.1
    tool_position:
      type: offset
      frames: 1
      history_s: 0
      to: tool
      from: origin
      knee_m: 0
    depth:
      type: depth
      frames: 1
      history_s: 0
  critic:
    truth:
      type: expression
      frames: 1
      history_s: 0
      value: join(position(box) - position(tool), command - position(box), velocity(box), velocity(tool))
    touch:
      type: expression
      frames: 1
      history_s: 0
      value: tanh(join(contact_force(left_finger, box), contact_force(right_finger, box)))
    to_box:
      type: offset
      frames: 1
      history_s: 0
      to: object_pose
      from: tool
      knee_m: 0.05
    target_to_box:
      type: offset
      frames: 1
      history_s: 0
      to: object_pose
      from: tool_target
      knee_m: 0.05
    axes:
      type: axes
      frames: 1
      history_s: 0
      of: object_pose
rewards:
  alive:
    type: alive
    weight: 0.5
  table:
    type: expression
    weight: -0.5
    value: "largest(touching('*_finger', hand, 'link*')) * touching(ground)"
  force:
    type: expression
    weight: -0.002
    value: clip(peak_force_n - 60, 0, 300)
  action_rate:
    type: action_rate
    weight: -0.02
  near:
    type: expression
    weight: 1
    value: 1 - tanh(reach_m / 0.15)
  around:
    type: expression
    weight: 1
    value: 1 - tanh(reach_m / 0.03)
  grasp:
    type: expression
    weight: 1.5
    value: grasped
  carry:
    type: expression
    weight: 4
    value: "grasped * (1 - tanh(error_m / 0.2))"
  there:
    type: expression
    weight: 2
    value: "grasped * (1 - tanh(error_m / 0.05))"
  low_hand:
    type: expression
    weight: -25
    value: "max(0, 0.02 - position(tool).z - 0.1 * min(0, velocity(tool).z))"
  haste:
    type: expression
    weight: 0
    value: "(position(tool).z < 0.065) * max(0, -velocity(tool).z - 0.05)"
  astray:
    type: expression
    weight: -20
    value: max(0, 0.3 - position(tool).x)
terminations:
  lost:
    type: expression
    harmless: true
    may_succeed: false
    value: error_m > 0.6
success:
  distance_m:
    type: expression
    below: 0.05
    value: error_m
    over: peak
    from_s: 4
  sustained_penetration_mm:
    type: expression
    below: 3
    value: "1000 * smallest(join(penetration_m, previous(penetration_m), previous(previous(penetration_m))))"
    over: peak
    from_s: 0
randomizers:
  mass_scale:
    type: mass_scale
    range: [0.98, 1.02]
    distribution: uniform
    bodies: "panda_*"
    each: true
  latency_ms:
    type: latency_ms
    range: [25, 35]
    distribution: uniform
    signals: action
    each: false
  joint_friction_scale:
    type: joint_friction_scale
    range: [0.7, 1.3]
    distribution: uniform
    joints: "*"
    each: true
  joint_damping_scale:
    type: joint_damping_scale
    range: [0.7, 1.3]
    distribution: uniform
    joints: "*"
    each: true
  box_mass_kg:
    type: mass_kg
    range: [0.1, 0.3]
    distribution: uniform
    bodies: box
    each: false
  friction:
    type: friction
    range: [0.6, 1]
    distribution: uniform
    geoms: box
    each: false
  camera_rate_hz:
    type: sensor_rate_hz
    range: 30
    distribution: uniform
    signals: depth
    each: false
  camera_latency_ms:
    type: latency_ms
    range: 50
    distribution: uniform
    signals: depth
    each: false
  camera_dropouts:
    type: packet_loss
    range: [0, 0.1]
    distribution: uniform
    signals: depth
    each: false
  camera_shift_m:
    type: camera_shift_m
    range: [0, 0.003]
    distribution: uniform
    cameras: "*"
    each: false
  camera_turn_rad:
    type: camera_turn_rad
    range: [0, 0.015]
    distribution: uniform
    cameras: "*"
    each: false
curriculum:
  promote_above: 0.6
  window_episodes: 100
  stages:
    - {}
    - ranges:
        mass_scale: [0.9, 1.1]
        latency_ms: [25, 60]
      weights:
        force: -0.5
        haste: -200
  demote_below: 0
  plateau_episodes: 4000
  tracks:
    - name: care
      after_stage: 0
      promote_above: 0.02
      stages:
        - {}
        - weights:
            low_hand: -150
      after_samples: 0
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
  shard_envs: 32
  lag: 1
network:
  actor: [4]
  critic: [4]
  initial_std: 0.6
  min_std: 0.2
  max_std: 2
  symmetric: false
  recurrent: gru
  recurrent_width: 4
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
  entropy_weight: 0.002
  importance_cap: 2
  learning_rate: 0.001
  target_kl: 0.02
  max_gradient_norm: 1
  reward_scale: 0.3
  anneal_samples: 6000000
  precision: auto
teacher:
  samples: 8
  network: [4]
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
  workspace_low_m: [0.15, -0.5, -0.01]
  workspace_high_m: [0.85, 0.5, 0.7]
  damping_scale: 4
  max_start_offset_rad: 1
