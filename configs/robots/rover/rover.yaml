# A small differential-drive rover: its model, its wheels' servos and the noise of its sensors.
robot:
  model: rover.xml
  base: base
  mirror: {left_: right_}
  kd: 0.3
  speed_limit: 20

control:
  velocity_joints: "*_wheel_joint"

sensors:
  joint_vel: {uniform_rad_s: 0.3}
  base_ang_vel: {uniform_rad_s: 0.05}
