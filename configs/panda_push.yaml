# A Panda pushes a box of random mass and friction to a goal 5 to 20 cm away, with its gripper shut.
# This is a study, and not for a robot: the fingers strike the box and the table harder than the gate allows.
extends: tasks/panda_table.yaml

budget:
  samples: 4_000_000

scene:
  objects: [{name: box, size_m: [0.07, 0.07, 0.04], position_m: [0.5, 0, 0.02], mass_kg: 0.2}]

robot:
  default_pose: {"*finger*": 0.002}

control:
  action_scale: 0  # the gripper holds still

episode:
  length_s: 7

commands:
  goal: {type: position, around: box, distance_m: [0.05, 0.2]}

signals:
  behind: "position(box) - 0.035 * (command - position(box)) / (error_m + 0.005)"
  approach_m: norm(behind - position(tool))

rewards:
  approach: {type: expression, weight: 2, value: "max(error_m < 0.02, 1 - tanh(approach_m / 0.12))"}
  progress: {type: expression, weight: 20, value: (previous(error_m) - error_m) / dt}
  near: {type: expression, weight: 2, value: 1 - tanh(error_m / 0.1)}
  there: {type: expression, weight: 2, value: error_m < 0.025}
reward_floor: null

success:
  distance_m: {type: expression, value: error_m, over: peak, from_s: 6.5, below: 0.03}

randomizers:
  box_mass_kg: {range: [0.1, 0.5]}
  friction: {range: [0.3, 0.8]}

ppo: {reward_scale: 0.4, anneal_samples: 5_000_000}
