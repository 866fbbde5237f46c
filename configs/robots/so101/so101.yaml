# The SO-101 under its servos' own position control. They neither compensate gravity nor interpolate
# their targets, so the arm sags below them. The speed limit is a modelling choice.
robot:
  model: so101.xml
  tool: tool
  gravity_compensation: false
  # The gains are those of the maker's joints_properties.xml, and the joints' damping stands for the
  # motors' back EMF. The maker's assembled model has 998 N m/rad instead, which would ask for the
  # full torque at an error of two encoder counts. Fit rigs/so101 to find your own arm's gain.
  kp: 17.8
  kd: 0
  torque_limit: {gripper: 1.675}  # LeRobot halves the gripper's torque so that it does not burn out.
  speed_limit: 3
  # This pose is within about 1 rad of the folded one in which the arm rests, so the soft start is short.
  default_pose: {shoulder_lift: -0.8, elbow_flex: 0.75, wrist_flex: 0.4}

control:
  lookahead_ms: 0

sensors:  # An encoder has 4,096 counts a turn, and a velocity is a difference of counts over 40 ms.
  joint_pos: {gaussian_rad: 0.0002, resolution_rad: 0.001534}
  joint_vel: {gaussian_rad_s: 0.02, resolution_rad_s: 0.03835}

randomizers:  # These ranges are wide because the servos vary with their supply voltage and their wear.
  actuator_gain_scale: {range: [0.5, 1.5], each: true}
  joint_friction_scale: {range: [0.5, 3], each: true}
  joint_damping_scale: {range: [0.7, 2], each: true}
