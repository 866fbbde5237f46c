# A differential-drive rover reaches a goal among obstacles, by lidar.
extends: [tasks/navigate.yaml, robots/rover/rover.yaml]

control:
  action_scale: 8  # rad/s, which is 0.4 m/s at the wheels' rims

signals:
  scan: {mount: lidar}
  intrusion_m: "sum(max(0.32 - surface_distance(base, 'obstacle_*'), 0))"  # the rover's radius and 15 cm

network: {symmetric: true}
