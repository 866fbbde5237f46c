# go2_walk without the symmetric network. It suits any change to the task, so extend this file.
extends: [tasks/walk.yaml, robots/go2/go2.yaml]

rewards:
  gait_contact:
    phases: &trot {FL_foot: 0, RR_foot: 0, FR_foot: 0.5, RL_foot: 0.5}
  gait_clearance: {phases: *trot}
  contact: {geoms: ["*_hip", "*_thigh", "*_calf", "*_shin"]}
  pose: {joint_weights: {"*": 0.2, "*_hip_joint": 1}}

terminations:
  trunk_on_ground: {geoms: [trunk, head, chin]}
