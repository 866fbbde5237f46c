# The settings that the arm tasks share. Actions move the tool in steps at 30 Hz. The targets are
# smoothed, delayed and kept within the arm's limits.
robot:
  gravity_compensation: true

physics:
  timestep_ms: 4.1667
  solver: sparse
  solver_tolerance: 1e-5
  disable: [island, midphase]

control:
  rate_hz: 30
  actions: tool_steps
  action_clip: 1
  filter_ms: 116  # a moving average with alpha 0.25
  lookahead_ms: 33

episode:
  length_s: 5

sensors:
  joint_pos: {gaussian_rad: 0.0002}
  joint_vel: {gaussian_rad_s: 0.01}

events:
  reset_joints: {offset_rad: 0.2}

observations:
  actor:
    joint_pos: {}
    joint_vel: {}
    target_lead: {}
    last_action: {}
  critic:
    draws: {}

reward_floor: 0

randomizers:
  mass_scale: {range: [0.98, 1.02], each: true}
  latency_ms: {range: [25, 35]}

curriculum:
  plateau_episodes: 800  # exploration noise keeps training episodes from coming to rest
  stages:
    - {}
    - ranges: {mass_scale: [0.9, 1.1], latency_ms: [25, 60]}

network: {initial_std: 0.4, min_std: 0.005}
ppo: {gamma: 0.95, entropy_weight: 0}
