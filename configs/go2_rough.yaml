# The Go2 walks over slopes of 15 degrees, bumps of 5 cm and steps of 10 cm, which rise in stages.
# This is a study, and not for a robot: on the highest stairs it falls or strikes its chin too often for the gate.
extends: go2_walk_base.yaml

budget:
  samples: 14_000_000

scene:
  ground: rough

events:
  reset_base: {x_m: [-8, 8], y_m: [-8, 8]}

control:
  action_scale: 0.3

observations:
  actor:
    height_scan: {measurable: true, x_m: [-0.45, 0.6], y_m: [-0.3, 0.3], spacing_m: 0.15}  # set this to null for a blind policy

rewards:
  peak_force_weights: {weight: -3, above: 2.2}
  crouch: {type: expression, weight: -25, value: "max(0, 0.3 - base_height)", mirror: same}  # the chin has to clear the stairs
  fall: {type: termination, weight: -3}  # once
  gait_clearance: {weight: -1, height_m: 0.1}
  vertical_velocity: {weight: -0.5}
  tilt: {weight: -1}
  contact: {weight: -0.2}
  pose: {weight: -0.15}
reward_floor: null

success:
  velocity_error_m_s: {below: 0.35}
  yaw_rate_error_rad_s: {below: 0.35}

randomizers:
  terrain_scale: {range: [0, 0.3]}

curriculum:
  promote_above: 0.65
  plateau_episodes: 2000
  stages:
    - {}
    - ranges: {terrain_scale: [0.2, 0.7], latency_ms: [0, 8]}
      weights: {action_rate: -0.04}
    - ranges: {terrain_scale: [0.6, 1], mass_scale: [0.8, 1.2], friction: [0.5, 1.1], actuator_gain_scale: [0.9, 1.1]}
      weights: {peak_force_weights: -8, fall: -15}
  evaluation:
    ranges: {terrain_scale: 1}

network: {symmetric: true, actor: [256, 128], critic: [256, 128]}
ppo: {epochs: 3, gamma: 0.98, anneal_samples: 14_500_000}
