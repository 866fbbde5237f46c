# Reaching a whole pose, within 1.5 cm and 10 degrees, and resting there for the last second.
extends: reach.yaml

control:
  tool_rotation: steps

commands:
  goal: {orientation: true}

signals:
  error_deg: "angle(command[3:], orientation(tool)) * 180 / pi"

observations:
  actor:
    turn: {from: tool, to: command, knee_rad: 0.3}
    target_turn: {type: turn, from: tool_target, to: command, knee_rad: 0.3}

rewards:
  facing: {type: expression, weight: 0.5, value: 1 - tanh(error_deg / 60)}
  aligned: {type: expression, weight: 0.5, value: 1 - tanh(error_deg / 10)}

success:
  distance_m: {below: 0.015}
  angle_deg: {type: expression, value: error_deg, over: peak, from_s: 4, below: 10}
  speed_m_s: {type: expression, value: norm(velocity(tool)), over: peak, from_s: 4, below: 0.02}
  spin_rad_s: {type: expression, value: norm(angular_velocity(tool)), over: peak, from_s: 4, below: 0.1}
