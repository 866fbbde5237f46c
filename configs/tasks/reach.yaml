# Bringing the tool to a random point that it can reach, and keeping it there for the last second.
extends: arm.yaml

budget:
  samples: 2_000_000

control:
  tool_rotation: free

commands:
  goal: {type: tool_pose, orientation: false}

signals:
  error_m: "norm(command[:3] - position(tool))"

observations:
  actor:
    offset: {from: tool, to: command, knee_m: 0.1}
    target_offset: {type: offset, from: tool_target, to: command, knee_m: 0.1}

rewards:  # per second
  alive: {weight: 1}
  near: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.3)}
  there: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.03)}
  haste: {type: expression, weight: -0.1, value: norm(joint_vel)}
  action_rate: {weight: -0.05}

terminations:
  collided: {type: expression, value: collided}
  out_of_range: {type: expression, value: "largest(joint_pos < joint_lower || joint_pos > joint_upper)"}
  too_fast: {type: expression, value: "largest(abs(joint_vel) > speed_limit)"}

success:
  distance_m: {type: expression, value: error_m, over: peak, from_s: 4, below: 0.02}

ppo: {anneal_samples: 2_500_000}
