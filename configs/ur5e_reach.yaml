# A UR5e reaches a random pose and rests there.
extends: [tasks/reach_pose.yaml, robots/ur5e/ur5e.yaml]
