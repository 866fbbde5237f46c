# A LEAP hand holds a cube of 7 cm on its palm. leap_spin and leap_reorient say what to do with it.
extends: ../robots/leap/leap.yaml
seed: 1

scene:
  ground: none
  objects: [{name: cube, size_m: [0.07, 0.07, 0.07], position_m: [0.1, 0, 0.05], mass_kg: 0.108, colour: [0.85, 0.45, 0.15]}]

physics:
  timestep_ms: 10

control:
  rate_hz: 20

events:
  reset_joints: {offset_rad: 0.1}
  place: {body: cube, x_m: [-0.01, 0.01], y_m: [-0.01, 0.01], yaw_rad: 3.1416}

signals:
  off_centre_m: "position(cube) - join(0.11, 0, 0.03)"

observations:
  actor:
    joint_pos: {frames: 3}
    last_action: {frames: 2}
  critic:
    cube:
      type: expression
      value: "join(off_centre_m, velocity(cube), angular_velocity(cube), rotate(orientation(cube), join(1, 0, 0)), rotate(orientation(cube), join(0, 1, 0)))"
    joint_vel: {}
    draws: {}

rewards:  # per second
  off_centre: {type: expression, weight: -5, value: "max(norm(off_centre_m) - 0.02, 0)"}
  action_rate: {weight: -0.005}
  squeezing: {type: peak_force_weights, weight: -0.1, above: 2.5}
  drop: {type: termination, weight: -5, terminations: dropped}  # once

terminations:
  dropped: {type: expression, value: "position(cube).z < -0.05", harmless: true}

randomizers:
  cube_mass_kg: {type: mass_kg, bodies: cube, range: [0.085, 0.13]}
  tip_friction: {type: friction, geoms: "*_tip", range: [0.5, 1]}
  latency_ms: {range: [0, 30]}
  actuator_gain_scale: {range: [0.8, 1.2]}

rollout: {envs: 512, steps: 16}
network: {actor: [128, 128], critic: [256, 128]}
