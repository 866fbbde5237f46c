# A Panda grasps a cube of 4 cm and holds it at a goal in the air.
extends: tasks/panda_table.yaml

budget:
  samples: 6_000_000  # half as many lift as well, but leave rare impacts that fail the gate

scene:
  objects: [{name: box, size_m: [0.04, 0.04, 0.04], position_m: [0.5, 0, 0.02], mass_kg: 0.1, colour: [0.85, 0.45, 0.15]}]

robot:
  default_pose: {"*finger*": 0.035}

control:
  tool_step_m: 0.01
  action_scale: 0.035  # for the gripper, which also lags because of the filter and its speed limit

commands:
  goal: {type: position, x_m: [0.4, 0.6], y_m: [-0.15, 0.15], z_m: [0.12, 0.3]}

signals:
  reach_m: norm(position(box) - position(tool))
  grasped: "min(contact_force(left_finger, box), contact_force(right_finger, box)) > 1 && reach_m < 0.03"

rewards:
  near: {type: expression, weight: 1, value: 1 - tanh(reach_m / 0.15)}
  around: {type: expression, weight: 1, value: 1 - tanh(reach_m / 0.03)}
  grasp: {type: expression, weight: 1.5, value: grasped}
  carry: {type: expression, weight: 4, value: grasped * (1 - tanh(error_m / 0.2))}
  there: {type: expression, weight: 2, value: grasped * (1 - tanh(error_m / 0.05))}
  low_hand: {type: expression, weight: -25, value: "max(0, 0.02 - position(tool).z - 0.1 * min(0, velocity(tool).z))"}
  # A finger may land on the cube's top, and the impact grows with the speed.
  haste: {type: expression, weight: 0, value: "(position(tool).z < 0.065) * max(0, -velocity(tool).z - 0.05)"}
  astray: {type: expression, weight: -20, value: "max(0, 0.3 - position(tool).x)"}  # the workspace ends at 0.15
reward_floor: null

success:
  distance_m: {type: expression, value: error_m, over: peak, from_s: 4, below: 0.05}
  sustained_penetration_mm:  # the depth that lasts for three steps, or 0.1 s
    type: expression
    value: "1000 * smallest(join(penetration_m, previous(penetration_m), previous(previous(penetration_m))))"
    over: peak
    below: 3

curriculum:
  stages:
    - {}
    - ranges: {mass_scale: [0.9, 1.1], latency_ms: [25, 60]}
      weights: {force: -0.5, haste: -200}
  tracks:
    - name: care  # the full penalty waits for the first lifts, since it would keep the hand away from the cube
      promote_above: 0.02
      stages: [{}, {weights: {low_hand: -150}}]

ppo: {reward_scale: 0.3, anneal_samples: 6_000_000}
