# A Go2 on a stand, with its legs free. The gains and the columns are those of a public recording by
# IIT's Dynamic Legged Systems lab. A log from landfall-drive states its own gains and columns.
extends: ../robots/go2/go2.yaml

robot:
  held: true
  kp: 20
  kd: 1.5

scene: {ground: none}
physics: {timestep_ms: 5, disable: [island, midphase]}
control: {rate_hz: 200}

sensors:  # for the driver `sim`: roughly the noise of the real encoders
  joint_pos: {uniform_rad: 0.0005}
  joint_vel: {uniform_rad_s: 0.1}

randomizers:  # the parameters to fit, with their prior ranges
  latency_ms: {range: [0, 60], nominal: 0}
  actuator_gain_scale: {range: [0.5, 1.5]}
  armature_scale: {range: [0.35, 4]}
  # Heavier legs move as weaker motors would, so without this the gains would look too certain.
  leg_mass_scale: {type: mass_scale, bodies: ["*_hip", "*_thigh", "*_calf"], range: [0.75, 1.25]}
  joint_friction_nm: {range: [0, 2.5], nominal: 0, each: true}
  joint_damping: {range: [0, 2], nominal: 0.1, each: true}

rig:
  columns: {target: "q_des_{short}", position: "q_{short}"}
  validation_share: 0.4
  max_fit_s: 15
  excitation: {amplitude: {"*": 0.5, "*_hip_joint": 0.3}}
