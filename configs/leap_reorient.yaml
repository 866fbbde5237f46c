# A LEAP hand turns a cube to one goal orientation after another, as in OpenAI's Dactyl. It sees the
# cube through a tracker that is noisy and late. An episode succeeds with three goals in a row.
# This is a study, and not for a robot: within this budget the policy seldom reaches three goals,
# and it presses too hard for the gate.
extends: tasks/cube_in_hand.yaml

budget:
  samples: 24_000_000

control:
  rate_hz: 10
  action_scale: 0.5
  filter_ms: 30

episode:
  length_s: 30

variables:
  goals: goals + reached
  waited_s: "reached ? 0 : waited_s + dt"

commands:
  goal: {type: orientation, when: reached}

signals:
  error_rad: "angle(orientation(cube), command)"
  reached: error_rad < 0.4
  cube_pose:
    value: "join(position(cube), orientation(cube))"
    measurable: true
    frame: "x y z, then w x y z, in the hand's mount"
  a: rotate(orientation(cube), join(1, 0, 0))
  b: rotate(orientation(cube), join(0, 1, 0))
  c: rotate(orientation(cube), join(0, 0, 1))
  # The same for all 24 orientations in which a cube looks alike, so one skill serves them all.
  cube_faces:
    value: >-
      join(a * a.x^3 + b * b.x^3 + c * c.x^3, a * a.y^3 + b * b.y^3 + c * c.y^3,
      a * a.z^3 + b * b.z^3 + c * c.z^3)
    measurable: true
    frame: "computed from the tracked cube's axes a, b and c, in the hand's mount"

sensors:
  cube_pose: {gaussian: {"[0-2]": 0.003, "[3-6]": 0.02}}
  cube_faces: {gaussian: 0.04}

observations:
  actor:
    to_goal: {type: turn, from: cube_pose, to: command, frames: 2}
    cube_position: {type: offset, to: cube_pose, frames: 2}
    cube_faces: {}
    clock: {frequency_hz: 1.25}  # a rhythm for the fingers, which also keeps them from coming to a standstill
  critic:
    cube: {value: "join(off_centre_m, velocity(cube), angular_velocity(cube), cube_faces)"}
    error: {type: expression, value: "join(error_rad, waited_s)"}

rewards:
  progress:  # a new goal is no step back
    type: expression
    weight: 3
    value: "previous(reached) ? 0 : clip((previous(error_rad) - error_rad) / dt, -4, 4)"
  goal: {type: bonus, weight: 3, value: reached}  # once for each goal
  off_centre: {weight: -2.5}

terminations:
  dropped: {may_succeed: true}
  stuck: {type: expression, value: waited_s > 15, harmless: true, may_succeed: true}

success:
  goals: {type: expression, value: goals, over: last, above: 2.5}

randomizers:
  tracker_rate_hz: {type: sensor_rate_hz, range: 30, signals: "cube_*"}
  tracker_latency_ms: {type: latency_ms, range: [20, 60], signals: "cube_*"}

curriculum:
  adr:
    steps: 10
    widen_above: 0.6
    narrow_below: 0.3
    limits:
      cube_mass_kg: [0.05, 0.2]
      tip_friction: [0.3, 1.3]
      latency_ms: [0, 60]
      actuator_gain_scale: [0.6, 1.4]

network: {actor: [256, 128], critic: [256, 128]}
ppo: {epochs: 3, gamma: 0.96, reward_scale: 0.3, entropy_weight: 0, anneal_samples: 27_000_000}
