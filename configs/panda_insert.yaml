# A Panda inserts a round-tipped 20 mm peg into a square 21 mm hole. It knows the hole's position to
# within 4 mm on each horizontal axis, and finds the rest with a wrist force sensor. It may not push
# with more than 30 N.
# This is a study, and not for a robot: it exceeds that force, or strikes the socket, too often for the gate.
extends: [tasks/arm.yaml, robots/panda/panda.yaml]

budget:
  samples: 4_000_000

scene:
  objects:
    - {name: peg, shape: capsule, size_m: [0.02, 0.06], parent: panda_hand, position_m: [0, 0, 0.13], friction: 0.3}
    - {name: socket, size_m: [0.081, 0.081, 0.01], position_m: [0.52, 0, 0.005]}
    - {name: north, parent: socket, size_m: [0.03, 0.081, 0.04], position_m: [0.0255, 0, 0.025], friction: 0.3}
    - {name: south, parent: socket, size_m: [0.03, 0.081, 0.04], position_m: [-0.0255, 0, 0.025], friction: 0.3}
    - {name: west, parent: socket, size_m: [0.081, 0.03, 0.04], position_m: [0, 0.0255, 0.025], friction: 0.3}
    - {name: east, parent: socket, size_m: [0.081, 0.03, 0.04], position_m: [0, -0.0255, 0.025], friction: 0.3}

robot:
  default_pose: {panda_joint2: 0.2, panda_joint4: -2.3, panda_joint6: 2.5, "*finger*": 0.01}

control:
  tool_rotation: held
  tool_step_m: 0.002
  action_scale: 0  # the gripper holds still

events:
  reset_joints: {offset_rad: 0.02, joints: "panda_joint?"}

signals:
  # Where the tool is when the peg's tip is 3 cm down the hole.
  hole_position: {value: "position(socket) + join(0, 0, 0.0816)", measurable: true, frame: "in panda_link0"}
  wrench: {type: wrench, mount: panda_hand_tcp}
  way: "position(socket) + join(0, 0, 0.015) - position(peg) - rotate(orientation(peg), join(0, 0, 0.04))"
  off_axis_m: "norm(way[:2])"
  above_m: "max(0, -way[2])"
  force_n: "norm(contact_wrench(panda_hand_tcp)[:3])"

sensors:
  hole_position: {bias: {"[01]": 0.004, "2": 0.001}}
  wrench:
    gaussian: {"[0-2]": 0.2, "[3-5]": 0.01}
    bias: {"[0-2]": 0.5, "[3-5]": 0.02}
    drift: {"[0-2]": 0.1, "[3-5]": 0.005}
    saturation: {"[0-2]": 100, "[3-5]": 8}

observations:
  actor:
    to_hole: {type: offset, from: tool, to: hole_position, knee_m: 0.02}
    target_to_hole: {type: offset, from: tool_target, to: hole_position, knee_m: 0.02}
    wrench: {frames: 3}
  critic:
    truth: {type: expression, value: "join(way / (0.01 + norm(way)), velocity(tool))"}

rewards:  # per second
  alive: {weight: 0.5}
  near: {type: expression, weight: 1, value: "1 - tanh((2 * off_axis_m + above_m) / 0.1)"}
  aligned: {type: expression, weight: 1, value: 1 - tanh(off_axis_m / 0.01)}
  inside: {type: expression, weight: 3, value: "(off_axis_m < 0.005) * max(0, 1 - above_m / 0.03)"}
  force: {type: expression, weight: -0.1, value: "max(0, force_n - 10)"}
  haste: {type: expression, weight: -40, value: "(above_m < 0.045) * max(0, norm(velocity(tool)) - 0.015)"}  # impacts grow with speed
  impact: {type: expression, weight: -0.3, value: "clip(peak_force_n - 70, 0, 300)"}
  forced: {type: termination, weight: -20}  # once
  action_rate: {weight: -0.02}

terminations:
  forced: {type: expression, value: force_n > 30}

success:
  above_m: {type: expression, value: above_m + off_axis_m, over: peak, from_s: 4, below: 0.005}

randomizers:
  mass_scale: {bodies: "panda_*"}
  socket: {type: position_offset_m, bodies: socket, axes: [x, y], range: [-0.04, 0.04]}

network: {min_std: 0.1}
ppo: {gamma: 0.97, reward_scale: 0.3, anneal_samples: 4_000_000}
