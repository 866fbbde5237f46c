# A torque-driven double pendulum, with the columns of the DFKI Underactuated Lab's recordings. A
# log cannot separate a link's mass from its centre of mass, so the meaningful results are under
# `derived`.
robot:
  model: ../robots/double_pendulum/double_pendulum.xml
  speed_limit: 20

scene: {ground: none}
physics: {timestep_ms: 2}
control: {rate_hz: 500, torque_joints: "*"}

randomizers:  # the parameters to fit, with their prior ranges
  m1: {type: mass_kg, bodies: link1, range: [0.2, 1.5], nominal: 0.834}
  m2: {type: mass_kg, bodies: link2, range: [0.2, 1.5], nominal: 0.733}
  up1: {type: com_offset_m, bodies: link1, axes: z, range: [-0.05, 0.15]}
  up2: {type: com_offset_m, bodies: link2, axes: z, range: [-0.05, 0.15]}
  armature_kg_m2: {range: [0, 0.01], nominal: 0.0036, each: true}
  joint_friction_nm: {range: [0, 0.4], nominal: 0, each: true}
  joint_damping: {range: [0, 0.1], nominal: 0, each: true}

rig:
  columns: {target: "tau_meas{number}", position: "pos_meas{number}"}
  window_s: 0.25
  derived:  # in kg m
    m2_r2: m2 * (0.321 - up2)
    m1_r1_plus_m2_l1: m1 * (0.2 - up1) + m2 * 0.2
  excitation: {amplitude: 0.8, high_hz: 5}
