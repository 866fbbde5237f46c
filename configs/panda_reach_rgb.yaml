# A Panda brings its tool to 10 cm above a red ball, which it sees only through a colour camera on
# its wrist. A teacher that knows the ball's position trains first.
extends: [tasks/arm.yaml, robots/panda/panda.yaml]

budget:
  samples: 1_000_000

teacher:
  samples: 500_000

scene:
  objects: [{name: ball, shape: sphere, size_m: [0.06], position_m: [0.5, 0, 0.03], colour: [0.85, 0.1, 0.1]}]

control:
  tool_rotation: held
  action_scale: 0  # the gripper holds still

events:
  reset_joints: {offset_rad: 0.05, joints: "panda_joint?"}

signals:
  goal: position(ball) + join(0, 0, 0.1)
  error_m: norm(goal - position(tool))
  rgb:
    type: colour_camera
    mount: panda_hand
    position_m: [0.06, 0, 0.03]
    looks: [-0.15, 0, 1]
    up: [1, 0, 0]
    view_deg: 60

sensors:
  rgb: {gaussian: 0.01}

observations:
  actor:
    rgb: {}
    tool_position: {type: offset, to: tool}
  critic:
    draws: null  # a teacher must not rely on what its student cannot infer
    offset: {from: tool, to: goal, knee_m: 0.1}
    target_offset: {type: offset, from: tool_target, to: goal, knee_m: 0.1}

rewards:  # per second
  alive: {weight: 1}
  near: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.3)}
  there: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.03)}
  haste: {type: expression, weight: -0.1, value: norm(joint_vel)}
  action_rate: {weight: -0.05}

terminations:
  collided: {type: expression, value: collided}

success:
  distance_m: {type: expression, value: error_m, over: peak, from_s: 4, below: 0.05}

randomizers:
  ball: {type: position_offset_m, bodies: ball, axes: [x, y], range: [-0.15, 0.15]}
  camera_rate_hz: {type: sensor_rate_hz, range: 30, signals: rgb}
  camera_latency_ms: {type: latency_ms, range: [30, 60], signals: rgb}
  lighting: {range: 0}
  exposure_stops: {range: 0}
  texture: {range: 0}
  camera_shift_m: {range: 0}
  camera_turn_rad: {range: 0}
  lens_distortion: {range: 0}

curriculum:
  tracks:
    - name: looks
      after_samples: 500_000  # wait for the student, since the teacher reads no images
      stages:
        - {}
        - ranges: {lighting: [0, 1], exposure_stops: [-0.5, 0.5]}
        - ranges: {texture: [0, 6]}
        - ranges: {camera_shift_m: [0, 0.01], camera_turn_rad: [0, 0.03], lens_distortion: [-0.05, 0.1]}
  evaluation:  # training never sees these values
    ranges: {lighting: 1.2, texture: [100, 1000]}

network: {min_std: 0.1}
