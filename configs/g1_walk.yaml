# A G1 learns to follow velocity commands. The policy drives its legs, and the servos hold the waist
# and the arms in the default pose.
extends: [tasks/biped_walk.yaml, robots/g1/g1.yaml]

robot:
  joints: ["*_hip_*", "*_knee_*", "*_ankle_*"]

control:
  action_scale: {"*": 0.3, "*_hip_yaw_*": 0.2, "*_roll_*": 0.2}

network: {symmetric: true}

rewards:
  gait_contact:
    phases: &alternate {"left_*": 0, "right_*": 0.5}
  gait_clearance: {phases: *alternate}
  gait_load: {phases: *alternate}
  contact: null
  pose: {joint_weights: {"*_hip_roll_*": 1, "*_hip_yaw_*": 1, "*_ankle_roll_*": 0.5, "*_hip_pitch_*": 0.05, "*_knee_*": 0.05}}

terminations:
  trunk_on_ground: {geoms: [pelvis, torso, "*_thigh", "*_shin", "*_hand"]}

curriculum:
  stages:  # this robot needs no easier start
    - ranges:
        mass_scale: [0.85, 1.15]
        friction: [0.4, 1.25]
        latency_ms: [0, 20]
        actuator_gain_scale: [0.9, 1.1]
        push_m_s: [0.3, 0.7]  # harder than in evaluation, so that those pushes leave a margin
      commands: {velocity: {standing_share: 0.1}}
  evaluation: {ranges: {push_m_s: 0.5}}
