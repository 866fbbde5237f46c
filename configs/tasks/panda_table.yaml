# A Panda over a table, with its hand pointing down, and a box whose pose comes from a camera.
extends: [arm.yaml, ../robots/panda/panda.yaml]

robot:
  default_pose: {panda_joint2: 0.2, panda_joint4: -2.3, panda_joint6: 2.5}

control:
  tool_rotation: held
  tool_step_m: 0.015
  max_lead: 0.25

safety:  # for the runtime: the tool stays over the table
  workspace_low_m: [0.15, -0.5, -0.01]
  workspace_high_m: [0.85, 0.5, 0.7]

events:
  reset_joints: {offset_rad: 0.05, joints: "panda_joint?"}
  place: {body: box, x_m: [-0.08, 0.08], y_m: [-0.12, 0.12], yaw_rad: 3.1416}

signals:
  object_pose:
    value: "join(position(box), orientation(box))"
    measurable: true
    frame: "x y z, then w x y z, in panda_link0"
  error_m: norm(command - position(box))

sensors:
  object_pose: {gaussian: {"[0-2]": 0.005, "[3-6]": 0.015}}

observations:
  actor:
    to_box: {type: offset, from: tool, to: object_pose, knee_m: 0.05, frames: 3}
    target_to_box: {type: offset, from: tool_target, to: object_pose, knee_m: 0.05}
    to_goal: {type: offset, from: object_pose, to: command, knee_m: 0.1, frames: 2}
    tool_position: {type: offset, to: tool}
    axes: {of: object_pose}
  critic:
    truth:
      type: expression
      value: "join(position(box) - position(tool), command - position(box), velocity(box), velocity(tool))"
    touch: {type: expression, value: "tanh(join(contact_force(left_finger, box), contact_force(right_finger, box)))"}

rewards:  # per second
  alive: {weight: 0.5}
  table: {type: expression, weight: -0.5, value: "largest(touching('*_finger', hand, 'link*')) * touching(ground)"}
  force: {type: expression, weight: -0.002, value: "clip(peak_force_n - 60, 0, 300)"}
  action_rate: {weight: -0.02}

terminations:
  lost: {type: expression, value: error_m > 0.6, harmless: true}

randomizers:
  mass_scale: {bodies: "panda_*"}
  box_mass_kg: {type: mass_kg, bodies: box, range: [0.1, 0.3]}
  friction: {geoms: box, range: [0.6, 1]}
  camera_rate_hz: {type: sensor_rate_hz, range: 30, signals: object_pose}
  camera_latency_ms: {type: latency_ms, range: 50, signals: object_pose}
  camera_dropouts: {type: packet_loss, range: [0, 0.1], signals: object_pose}

curriculum:
  promote_above: 0.6
  plateau_episodes: 4000
  stages:
    - {}
    - ranges: {mass_scale: [0.9, 1.1], latency_ms: [25, 60]}
      weights: {force: -0.03}  # with this penalty any earlier, the policy learns never to touch the box

network: {initial_std: 0.6, min_std: 0.2}
ppo: {gamma: 0.97, entropy_weight: 0.002}
