# A LEAP hand turns a cube to one goal orientation after another, as in OpenAI's Dactyl. It sees the
# cube through a tracker that is noisy and late. An episode succeeds with three goals in a row.
extends: tasks/cube_in_hand.yaml

budget:
  samples: 200_000_000

control:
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

sensors:
  cube_pose: {gaussian: {"[0-2]": 0.003, "[3-6]": 0.02}}

observations:
  actor:
    to_goal: {type: turn, from: cube_pose, to: command, frames: 2}
    cube_position: {type: offset, to: cube_pose, frames: 2}
    axes: {of: cube_pose}
  critic:
    error: {type: expression, value: "join(error_rad, waited_s)"}

rewards:
  progress:  # a new goal is no step back
    type: expression
    weight: 1
    value: "previous(reached) ? 0 : clip((previous(error_rad) - error_rad) / dt, -4, 4)"
  goal: {type: bonus, weight: 2, value: reached}  # once for each goal

terminations:
  dropped: {may_succeed: true}
  stuck: {type: expression, value: waited_s > 15, harmless: true, may_succeed: true}

success:
  goals: {type: expression, value: goals, over: last, above: 2.5}

randomizers:
  tracker_rate_hz: {type: sensor_rate_hz, range: 30, signals: cube_pose}
  tracker_latency_ms: {type: latency_ms, range: [20, 60], signals: cube_pose}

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
ppo: {epochs: 3, gamma: 0.97, reward_scale: 0.5, entropy_weight: 0.002, anneal_samples: 220_000_000}
