# One servo with a hanging link of 0.1 kg m2, for which the tests have an equation.
robot: {model: arm_rig.xml, kp: 10, kd: 0.5, speed_limit: 6}
physics: {timestep_ms: 1}
control: {rate_hz: 100}

randomizers:
  mass_scale: {range: [0.5, 2]}
  joint_damping: {range: [0, 1], nominal: 0}
  latency_ms: {range: [0, 60], nominal: 0}
  torque_limit_scale: {range: [0.5, 2]}

rig:
  columns: {target: "goal_{short}", position: "q{number}"}
  starts: 2
  derived: {mass_g: 1000 * mass_scale}
