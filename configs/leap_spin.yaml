# A LEAP hand turns a cube about the vertical for 20 s, and feels it only through its joints' positions.
# This is a study, and not for a robot: the policy presses too hard for the gate, and mostly fails in Bullet.
extends: tasks/cube_in_hand.yaml

budget:
  samples: 5_000_000

control:
  action_scale: 0.5
  filter_ms: 30

episode:
  length_s: 20

signals:
  spin_rad_s: angular_velocity(cube).z

rewards:
  spin: {type: expression, weight: 1, value: "clip(spin_rad_s, -2, 1.2)"}

success:  # besides holding the cube for the whole episode
  mean_spin_rad_s: {type: expression, value: spin_rad_s, above: 0.5}

ppo: {epochs: 3, gamma: 0.97, reward_scale: 0.5, entropy_weight: 0.002, anneal_samples: 6_000_000}
