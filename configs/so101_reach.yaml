# An SO-101 brings the tip of its fixed jaw to a random point and rests there.
extends: [tasks/reach.yaml, robots/so101/so101.yaml]

control:
  action_scale: 0  # The gripper holds still.
  tool_step_m: 0.01  # This is 0.3 m/s, which suits an arm of half the Panda's reach.

events:
  reset_joints: {joints: ["shoulder_*", elbow_flex, "wrist_*"]}

observations:
  actor:
    joint_vel: null  # The driver's velocities are coarse and late.
  critic:
    joint_vel: {}

rewards:
  joint_limits: {weight: -10}  # The default pose is under 1 rad from the stops of the shoulder and the elbow.

randomizers:
  latency_ms: {range: [10, 40]}
  # The encoders miss the gears' play of 0.009 rad each way, and any error of the calibration. An
  # offset stands for both, because `backlash_rad` would need a timestep of 1 ms.
  joint_zero_offset_rad: {range: [-0.015, 0.015], each: true}

curriculum:
  stages:
    - {}
    - ranges: {mass_scale: [0.8, 1.25], latency_ms: [5, 60]}  # Printed links vary with their infill.
