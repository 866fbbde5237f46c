# A Panda grasps a cube of 4 cm and holds it at a goal in the air.
extends: tasks/panda_table.yaml

budget:
  samples: 3_000_000  # 2 M samples lift as well, but leave a rare impact that fails the gate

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
  force: {value: "clip(peak_force_n - 90, 0, 300)"}  # a grip is about 75 N
reward_floor: null  # a floor would hide the cost of a brief impact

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
      weights: {force: -0.2}

ppo: {reward_scale: 0.3, anneal_samples: 3_000_000}
