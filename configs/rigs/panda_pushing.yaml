# A Panda that shoves a tracked box over the table with its shut fingers, to fit the box's mass and
# friction. Fit the arm first with rigs/panda, and add that overlay to `extends`.
extends: ../robots/panda/panda.yaml

scene:
  objects: [{name: box, size_m: [0.12, 0.08, 0.04], position_m: [0.5, 0.06, 0.02], mass_kg: 0.5, friction: 0.6}]

robot:
  default_pose: {panda_joint2: 0.4875, panda_joint4: -2.3576, panda_joint6: 2.8451, panda_joint7: 2.356, "*finger*": 0.001}

physics: {timestep_ms: 4.1667, disable: [island, midphase]}
control: {rate_hz: 120, lookahead_ms: 33}

signals:  # for the driver `sim`, as are the sensors
  object_pose: {value: "join(position(box), orientation(box))", measurable: true}
observations:
  actor: {object_pose: {}}
sensors:
  joint_pos: {gaussian_rad: 0.0002}
  joint_vel: {gaussian_rad_s: 0.01}
  object_pose: {gaussian: {"[0-2]": 0.0005, "[3-6]": 0.003}}

randomizers:  # the parameters to fit, with their prior ranges
  joint_friction_scale: {range: 1}
  joint_damping_scale: {range: 1}
  box_mass_kg: {type: mass_kg, bodies: box, range: [0.05, 3]}
  box_friction: {type: friction, geoms: box, range: [0.05, 1.5]}
  finger_friction: {type: friction, geoms: "*_finger", range: [0.01, 1.5]}  # against the box

rig:
  objects: [{name: box}]
  window_s: 0.8
  starts: 1
