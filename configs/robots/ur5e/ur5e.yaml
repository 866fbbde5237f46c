# The UR5e under a stiff position servo with look-ahead, like `servoj`. The robot compensates
# gravity. The gains and the acceleration and jerk limits are modelling choices.
robot:
  model: ur5e.xml
  tool: tool0
  rated_payload_kg: 5
  gravity_compensation: true
  kp: {"*": 3500, "wrist*": 500}
  kd: {"*": 150, "wrist*": 15}
  speed_limit: 3.1416
  acceleration_limit: 15
  jerk_limit: 3000
  default_pose: {"*": -1.5708, shoulder_pan_joint: 0, elbow_joint: 1.5708, wrist_3_joint: 0}

control:
  lookahead_ms: 50

randomizers:
  joint_friction_scale: {range: [0.7, 1.3], each: true}
  joint_damping_scale: {range: [0.7, 1.3], each: true}
