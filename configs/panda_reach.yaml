# A Panda reaches a random pose and rests there.
extends: [tasks/reach_pose.yaml, robots/panda/panda.yaml]

control:
  action_scale: 0  # the gripper holds still

events:
  reset_joints: {joints: "panda_joint?"}
