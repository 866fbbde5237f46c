# panda_lift with no pose tracker. A teacher that knows the cube's pose trains first, and then a
# student with a depth camera on its wrist learns to imitate it.
# This is a study, and not for a robot: the student's contact forces are too often over the limit of the gate.
extends: panda_lift.yaml

budget:
  samples: 5_000_000

teacher:
  samples: 4_000_000

signals:
  object_pose: {measurable: false}
  depth:
    type: depth_camera
    mount: panda_hand
    position_m: [0.06, 0, 0.03]
    looks: [-0.27, 0, 1]  # at the fingertips and the table below them
    up: [1, 0, 0]
    view_deg: 70
    range_m: [0.03, 1]

sensors:
  object_pose: null
  depth:
    gaussian_m: 0.01
    correlation_px: 1.5
    disparity_step_per_m: 0.01
    edge_dropout: 0.1
    edge_bleeding: 0.1
    shiny_dropout: 0.1
    shiny_geoms: "*_finger"
    flicker: 0.002

observations:
  actor:
    depth: {}
    to_box: null
    target_to_box: null
    axes: null
    to_goal: {from: tool, frames: 1}
  critic:
    draws: null  # a teacher must not rely on what its student cannot infer
    to_box: {type: offset, from: tool, to: object_pose, knee_m: 0.05}
    target_to_box: {type: offset, from: tool_target, to: object_pose, knee_m: 0.05}
    axes: {of: object_pose}

randomizers:
  camera_rate_hz: {signals: depth}
  camera_latency_ms: {signals: depth}
  camera_dropouts: {signals: depth}
  camera_shift_m: {range: [0, 0.003]}
  camera_turn_rad: {range: [0, 0.015]}
