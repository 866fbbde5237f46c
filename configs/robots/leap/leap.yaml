# The right LEAP hand: its model, its servo gains, its pose around a cube and its encoders' noise.
robot:
  model: leap.xml
  kp: 3
  kd: 0.1
  speed_limit: 8.48
  rated_payload_kg: 0.5
  default_pose: {"*": 0.8, "*_rot": 0, th_mcp: 0.4, th_ipl: 0.3}

sensors:
  joint_pos: {uniform_rad: 0.02}
