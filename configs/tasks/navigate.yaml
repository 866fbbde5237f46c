# A wheeled base drives to a goal 3 to 6 m away, among ten obstacles that it sees by lidar, and stops
# there. A file that extends this one adds the robot, the lidar's mount and the signal `intrusion_m`,
# as rover_navigate does.
seed: 1

budget:
  samples: 14_000_000

scene:
  objects:
    - {name: obstacle_0, shape: cylinder, size_m: [0.3, 0.5], position_m: [1, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_1, shape: cylinder, size_m: [0.4, 0.5], position_m: [2, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_2, shape: cylinder, size_m: [0.5, 0.5], position_m: [3, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_3, shape: cylinder, size_m: [0.6, 0.5], position_m: [4, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_4, shape: cylinder, size_m: [0.25, 0.5], position_m: [5, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_5, shape: box, size_m: [0.3, 0.3, 0.5], position_m: [6, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_6, shape: box, size_m: [0.4, 0.4, 0.5], position_m: [7, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_7, shape: box, size_m: [0.3, 0.6, 0.5], position_m: [8, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_8, shape: box, size_m: [0.6, 0.3, 0.5], position_m: [9, 3, 0.25], colour: [0.85, 0.45, 0.15]}
    - {name: obstacle_9, shape: box, size_m: [0.5, 0.5, 0.5], position_m: [10, 3, 0.25], colour: [0.85, 0.45, 0.15]}

physics:
  timestep_ms: 10

control:
  rate_hz: 20
  action_clip: 1.5
  filter_ms: 100  # a step in a wheel's target would saturate its motor

episode:
  length_s: 20

commands:
  goal: {type: position, distance_m: [3, 6], direction_rad: [-0.35, 0.35], z_m: 0.05, clearance_m: 0.5}

events:
  reset_base: {yaw_rad: 3.1416, clearance_m: 0.0005}

variables:
  parked_s: "goal_distance_m < 0.2 && norm(base_lin_vel) < 0.15 ? parked_s + dt : 0"

signals:
  scan: {type: lidar, rays: 64, view_deg: 360, range_m: [0.05, 4], mirror: reversed}
  to_goal:
    value: "unrotate(base_quat, command - base_pos)[0:2]"
    measurable: true
    unit: m
    frame: "from the base to the goal, ahead and to the left, by the robot's localisation"
    mirror: [1, -2]
  goal_distance_m: norm(to_goal)
  hit: "largest(touching('obstacle_*'))"

sensors:
  scan: {gaussian: 0.02, dropout: 0.01}
  to_goal: {gaussian: 0.01, bias: 0.03}

observations:
  actor:
    nearness: {of: scan, knee_m: 0.3}
    to_goal: {}
    joint_vel: {}
    base_ang_vel: {}
    last_action: {}
  critic:
    base_lin_vel: {}
    parked: {type: expression, value: parked_s, mirror: same}
    distance: {type: expression, value: "join(goal_distance_m, to_goal / (goal_distance_m + 0.2))", mirror: [1, 2, -3]}

rewards:  # per second
  progress: {type: expression, mirror: same, weight: 1, value: "(previous(goal_distance_m) - goal_distance_m) / dt"}
  there: {type: expression, mirror: same, weight: 0.5, value: 1 - tanh(goal_distance_m / 0.4)}
  arrival: {type: success, weight: 3}  # once
  crowding:  # crashes alone are too rare to keep the policy from cutting corners
    type: expression
    mirror: same
    weight: -25
    value: "intrusion_m * (0.2 + norm(base_lin_vel))"
  torque_saturation: {weight: -3}
  action_rate: {weight: -0.1}
  crash: {type: termination, weight: -15}  # once

terminations:
  collision: {type: expression, value: hit}
  tilted: {type: tilt, max_deg: 30}
  parked: {type: expression, value: parked_s > 1, harmless: true, may_succeed: true}

success:
  parked_s: {type: expression, value: parked_s, over: last, above: 1}

randomizers:
  obstacles: {type: scatter_gap_m, bodies: "obstacle_*", x_m: [0.5, 6], y_m: [-2.5, 2.5], range: [0.5, 0.7]}
  mass_scale: {range: [0.8, 1.2]}
  friction: {range: [0.5, 1.1]}
  latency_ms: {range: [0, 50]}
  actuator_gain_scale: {range: [0.85, 1.15]}
  lidar_rate_hz: {type: sensor_rate_hz, range: 10, signals: scan}
  lidar_latency_ms: {type: latency_ms, range: [20, 60], signals: scan}

rollout: {envs: 512, steps: 16}
network: {initial_std: 0.6, min_std: 0.2}
ppo: {epochs: 3, gamma: 0.985, reward_scale: 0.2, entropy_weight: 0.002, target_kl: 0.01, anneal_samples: 15_000_000}
