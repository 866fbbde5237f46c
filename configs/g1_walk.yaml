# A G1 learns to follow velocity commands. The policy drives its legs, and the servos hold the waist
# and the arms in the default pose.
extends: [tasks/biped_walk.yaml, robots/g1/g1.yaml]

budget:
  samples: 100_000_000

robot:
  joints: ["*_hip_*", "*_knee_*", "*_ankle_*"]

control:
  action_scale: {"*": 0.3, "*_hip_yaw_*": 0.2, "*_roll_*": 0.2}

observations:
  actor:
    clock: {frequency_hz: &strides_per_s 1.57}  # quick steps catch a push sooner

rewards:
  gait_contact: &gait
    frequency_hz: *strides_per_s
    stance_share: 0.5
    phases: {"left_*": 0, "right_*": 0.5}
  gait_clearance: *gait
  gait_load: *gait
  contact: null
  pose: {joint_weights: {"*_hip_roll_*": 1, "*_hip_yaw_*": 1, "*_ankle_roll_*": 0.5, "*_hip_pitch_*": 0.05, "*_knee_*": 0.05}}
  joint_limits: {weight: -10, share: 0.85}
  impacts: {type: bonus, weight: 0, value: "clip(peak_force_n / 327 - 3.5, 0, 5)"}  # it weighs 327 N
  sinking: {type: bonus, weight: 0, value: "clip(1000 * penetration_m - 2, 0, 3)"}
  ankles_past_stops:
    type: bonus
    weight: -10
    value: "sum(max(abs(joint_pos('*_ankle_roll_*')) - 0.25, 0))"

terminations:
  trunk_on_ground: {geoms: [pelvis, torso, "*_thigh", "*_shin", "*_hand"]}

randomizers:
  shoves: {type: push_m_s, range: 0, interval_s: 5}

curriculum:
  stages:  # this robot needs no easier start
    - ranges:
        mass_scale: [0.85, 1.15]
        friction: [0.4, 1.25]
        latency_ms: [0, 20]
        actuator_gain_scale: [0.9, 1.1]
        push_m_s: [0.3, 0.7]  # harder than in evaluation, so that those pushes leave a margin
  tracks:
    - name: caution  # with these from the start, the robot would learn to shuffle
      after_samples: 16_000_000
      promote_above: 0
      stages:
        - {}
        - weights: {fall: -30, impacts: -0.45, sinking: -0.12, tilt: -6, hard_steps: -3,
                    track_velocity: 7, track_yaw_rate: 5, gait_load: -4, gait_clearance: -5}
    - name: recovery  # pushes come at random times, and the robot must survive three in one stride
      after_samples: 28_000_000
      promote_above: 0
      stages:
        - commands: {velocity: {standing_share: 0.1}}
        - ranges: {shoves: [0.6, 1.4]}
          commands: {velocity: {standing_share: 0.25}}  # a push is hardest to catch from standing
  evaluation: {ranges: {push_m_s: 0.5, shoves: 0}}

rollout: {envs: 1024, steps: 24}
network: {symmetric: true, actor: [192, 128]}
ppo: {epochs: 2, minibatches: 6, gamma: 0.982, lambda: 0.92, entropy_weight: 0.002, anneal_samples: 103_000_000}
