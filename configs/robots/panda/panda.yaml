# The Franka Panda under joint impedance control: the robot compensates gravity, and refuses torques
# that change by over 1,000 N m/s. Speed, acceleration and jerk limits are Franka's published ones.
robot:
  model: panda.xml
  tool: panda_hand_tcp
  rated_payload_kg: 3
  continuous_rating:  # Franka publishes no ratings, so the other joints use the gate's assumption
    panda_joint2: 60  # an estimate: holding the rated payload at full reach takes more
    "*finger*": 70  # the hand's continuous grasping force
  gravity_compensation: true
  torque_rate_limit: {"panda_joint?": 1000}
  kp: {"panda_joint[1-4]": 600, panda_joint5: 250, panda_joint6: 150, panda_joint7: 50, "*finger*": 1500}
  kd: {"panda_joint[1-4]": 40, panda_joint5: 15, panda_joint6: 12, panda_joint7: 6, "*finger*": 20}
  speed_limit: {"panda_joint[1-4]": 2.175, "panda_joint[5-7]": 2.61, "*finger*": 0.05}
  acceleration_limit:
    {"panda_joint[15]": 15, panda_joint2: 7.5, panda_joint3: 10, panda_joint4: 12.5, "panda_joint[67]": 20}
  jerk_limit:
    {"panda_joint[15]": 7500, panda_joint2: 3750, panda_joint3: 5000, panda_joint4: 6250, "panda_joint[67]": 10000}
  default_pose: {panda_joint2: -0.3, panda_joint4: -2.0, panda_joint6: 1.7, panda_joint7: 0.785, "*finger*": 0.02}

randomizers:
  joint_friction_scale: {range: [0.7, 1.3], each: true}
  joint_damping_scale: {range: [0.7, 1.3], each: true}
