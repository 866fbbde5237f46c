# A G1 learns to follow velocity commands. The policy drives its legs, and the servos hold the waist
# and the arms in the default pose.
extends: [tasks/biped_walk.yaml, robots/g1/g1.yaml]

robot:
  joints: ["*_hip_*", "*_knee_*", "*_ankle_*"]

network: {symmetric: true}

rewards:
  gait_contact:
    phases: &alternate {"left_*": 0, "right_*": 0.5}
  gait_clearance: {phases: *alternate}
  contact: null
  pose: {joint_weights: {"*_hip_roll_*": 1, "*_hip_yaw_*": 1, "*_ankle_roll_*": 0.5, "*_hip_pitch_*": 0.05, "*_knee_*": 0.05}}

terminations:
  trunk_on_ground: {geoms: [pelvis, torso, "*_thigh", "*_shin", "*_hand"]}
