# The Unitree Go2: its model, its servo gains, its standing pose and the noise of its sensors.
robot:
  model: go2.xml
  base: base
  feet: ["*_foot"]
  mirror: {FL_: FR_, RL_: RR_}
  kp: 25
  kd: 0.5
  speed_limit: {"*": 30.1, "*_calf_joint": 15.7}
  default_pose:
    "?L_hip_joint": 0.1
    "?R_hip_joint": -0.1
    "F?_thigh_joint": 0.8
    "R?_thigh_joint": 1.0
    "*_calf_joint": -1.5

sensors:
  joint_pos: {uniform_rad: 0.01}
  joint_vel: {uniform_rad_s: 1.5}
  base_ang_vel: {uniform_rad_s: 0.2}
  base_quat: {uniform_rad: 0.05}
