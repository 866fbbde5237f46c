# The Crazyflie 2, commanded by its four rotors' thrusts in N.
robot:
  model: crazyflie.xml
  joints: []
  actuators: "m?"
  default_pose: 0.0782  # the thrust of each rotor in a hover
  continuous_rating: 0.1  # an estimate: about the thrust of a hover with a payload of 10 g
  balances: true

sensors:
  base_ang_vel: {gaussian_rad_s: 0.05, bias_rad_s: 0.01}
  base_quat: {gaussian_rad: 0.005, bias_rad: 0.01}
