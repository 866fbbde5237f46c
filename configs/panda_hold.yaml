# A Panda with a gel on one finger lifts a box of unknown mass and friction, and holds it without a
# slip and with little force. A teacher learns from the true forces, and the student from the gel.
# This is a study, and not for a robot: some boxes always slip, and more do so in Bullet, so it fails the gate.
extends: [tasks/arm.yaml, robots/panda/panda.yaml]

budget:
  samples: 4_000_000

scene:
  objects:
    - {name: box, size_m: [0.04, 0.04, 0.05], position_m: [0.5, 0, 0.025], mass_kg: 0.3, colour: [0.85, 0.45, 0.15]}
    - {name: left_pad, parent: panda_leftfinger, size_m: [0.016, 0.004, 0.016], position_m: [0, 0, 0.045]}
    - {name: right_pad, parent: panda_rightfinger, size_m: [0.016, 0.004, 0.016], position_m: [0, 0, 0.045]}

robot:  # the fingers start around the box
  default_pose: {panda_joint2: 0.4594, panda_joint4: -2.3656, panda_joint6: 2.8251, "*finger*": 0.0225}

control:
  tool_rotation: held
  tool_step_m: 0.0015
  max_lead: 0.1
  action_scale: 0.022  # for the gripper, up to 16 N on each finger

episode:
  length_s: 4

events:
  reset_joints: null

signals:
  gel: {type: optical_touch, geom: left_pad, face: -y, width: 10, height: 10, marker_grid: 3, marker_size: 0.18}
  grip_n: (contact_force(left_pad, box) + contact_force(right_pad, box)) / 2
  shear_n: norm(join(contact_wrench(left_pad)[0], contact_wrench(left_pad)[2]))
  height_m: position(box).z - 0.025
  in_hand: position(box) - position(tool)
  slip_m: norm(in_hand - initial(in_hand))

sensors:
  gel: {gaussian: 0.005}

observations:
  actor:
    gel: {}
    tool_position: {type: offset, to: tool}
  critic:
    draws: null  # the student could not imitate a teacher that knew the mass before it lifted
    forces: {type: expression, value: "join(contact_wrench(left_pad)[0:3], grip_n)"}

rewards:  # per second
  still: {type: expression, weight: 2, value: 1 - tanh(slip_m / 0.01)}
  lifted: {type: expression, weight: 3, value: "(1 - tanh(slip_m / 0.006)) * clip(min(height_m, 0.16 - height_m) / 0.05, 0, 1)"}
  closed: {type: expression, weight: 0.5, value: tanh(grip_n)}
  grip: {type: expression, weight: -0.07, value: grip_n}
  margin: {type: expression, weight: -0.5, value: "max(0, 3 * shear_n + 1 - grip_n)"}  # to hold at any friction
  action_rate: {weight: -0.02}

success:
  slip_mm: {type: expression, value: 1000 * slip_m, over: peak, below: 3}
  lifted_m: {type: expression, value: height_m, from_s: 3, above: 0.03}

measures:
  mean_grip_n: {type: expression, value: grip_n}

randomizers:
  mass_scale: {bodies: "panda_*", range: [0.9, 1.1]}
  latency_ms: {range: [25, 60]}
  box_mass_kg: {type: mass_kg, bodies: box, range: [0.05, 1], distribution: log_uniform}
  friction: {geoms: box, range: [0.5, 1.2]}
  gel_rate_hz: {type: sensor_rate_hz, range: 30, signals: gel}
  gel_latency_ms: {type: latency_ms, range: 20, signals: gel}
  lighting: {range: [0, 0.3]}
  gel_thickness_scale: {range: [0.85, 1.15]}
  gel_blur_scale: {range: [0.5, 2]}
  gel_marker_error_mm: {range: [0, 0.05]}

curriculum:
  stages: [{}]

teacher: {samples: 3_200_000}
network: {initial_std: 0.5, min_std: 0.015, convolutions: [{kernel: 4, stride: 3}]}
ppo: {gamma: 0.98, reward_scale: 0.2, anneal_samples: 3_400_000}
