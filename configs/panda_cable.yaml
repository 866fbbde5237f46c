# A Panda holds one end of a cable of 25 cm, and lays its other end on a goal on the table.
extends: [tasks/arm.yaml, robots/panda/panda.yaml]

budget:
  samples: 1_000_000

scene:
  objects:
    - name: cable
      shape: cable
      size_m: [0.008, 0.25]
      segments: 7
      mass_kg: 0.03
      young_modulus_pa: 3e6
      parent: panda_hand
      position_m: [0, 0, 0.105]  # between the fingertips
      direction: [1, 0, 1]
      friction: 0.6
      colour: [0.85, 0.45, 0.15]

robot:
  default_pose: {panda_joint2: 0, panda_joint4: -2.2, panda_joint6: 2.2, "*finger*": 0.004}

control:
  tool_rotation: held
  tool_step_m: 0.012
  max_lead: 0.25
  action_scale: 0  # the gripper stays shut

safety:
  workspace_low_m: [0.15, -0.5, 0.02]
  workspace_high_m: [0.85, 0.5, 0.7]

events:
  reset_joints: {offset_rad: 0.05, joints: "panda_joint?"}

commands:
  goal: {type: position, x_m: [0.45, 0.7], y_m: [-0.2, 0.2], z_m: 0.004}

signals:
  end_position: {value: position(cable_end), measurable: true, frame: "x y z in panda_link0"}
  error_m: norm(command - position(cable_end))

sensors:
  end_position: {gaussian: 0.003}

observations:
  actor:
    to_goal: {type: offset, from: end_position, to: command, knee_m: 0.05, frames: 3}
    to_end: {type: offset, from: tool, to: end_position, frames: 2}
    target_to_goal: {type: offset, from: tool_target, to: command}
    tool_position: {type: offset, to: tool}
  critic:
    truth:
      type: expression
      value: "join(command - position(cable_end), velocity(cable_end), position(cable_B_3) - position(tool))"

rewards:  # per second
  alive: {weight: 0.5}
  near: {type: expression, weight: 2, value: 1 - tanh(error_m / 0.2)}
  there: {type: expression, weight: 2, value: 1 - tanh(error_m / 0.04)}
  low_hand: {type: expression, weight: -30, value: "max(0, 0.08 - position(tool)[2])"}
  action_rate: {weight: -0.02}

success:
  distance_m: {type: expression, value: error_m, over: peak, from_s: 4.5, below: 0.03}

randomizers:
  mass_scale: {bodies: "panda_*", range: [0.9, 1.1]}
  latency_ms: {range: [25, 60]}
  soft_stiffness_scale: {range: [0.5, 2], distribution: log_uniform}
  soft_damping_scale: {range: [0.5, 2], distribution: log_uniform}
  friction: {geoms: cable, range: [0.4, 0.9]}
  camera_rate_hz: {type: sensor_rate_hz, range: 30, signals: end_position}
  camera_latency_ms: {type: latency_ms, range: 50, signals: end_position}

curriculum:
  stages: [{}]

rollout: {envs: 128}
network: {initial_std: 0.5, min_std: 0.05}
ppo: {gamma: 0.96, reward_scale: 0.4, anneal_samples: 1_100_000}
