# The Unitree G1: its model, its servo gains, its standing pose and the noise of its sensors.
robot:
  model: g1.xml
  base: imu
  feet: ["*_foot_*"]
  mirror: {left_: right_}
  balances: true
  # The legs have the gains of Unitree's own walking example.
  kp: {"*": 40, "*_hip_*": 100, "*_knee_*": 150, "waist_*": 200, "*_wrist_*": 20}
  kd: {"*": 1, "*_hip_*": 2, "*_knee_*": 4, "*_ankle_*": 2, "waist_*": 5, "*_wrist_*": 0.8}
  speed_limit: {"*": 37, "*_hip_*": 32, "waist_yaw_*": 32, "*_hip_roll_*": 20, "*_knee_*": 20, "*_wrist_pitch_*": 22, "*_wrist_yaw_*": 22}
  default_pose:
    "*_hip_pitch_joint": -0.2
    "*_knee_joint": 0.42
    "*_ankle_pitch_joint": -0.22
    "*_shoulder_pitch_joint": 0.2
    left_shoulder_roll_joint: 0.25
    right_shoulder_roll_joint: -0.25
    "*_elbow_joint": 0.9

sensors:
  joint_pos: {uniform_rad: 0.01}
  joint_vel: {uniform_rad_s: 1.5}
  base_ang_vel: {uniform_rad_s: 0.2}
  base_quat: {uniform_rad: 0.05}
