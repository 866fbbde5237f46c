# A task that is learned in seconds: keep a pole upright by moving the cart under it.
budget: {samples: 160_000}
robot: {model: cartpole.xml, base: pole, joints: slider, kp: 20, kd: 1}
scene: {ground: none}
physics: {timestep_ms: 20}
control: {rate_hz: 25, action_scale: 0.25}
episode: {length_s: 3}
sensors:
  base_ang_vel: {uniform_rad_s: 0.02}
events:
  reset_joints: {offset_rad: 0.2}
observations:
  actor: {gravity: {}, base_ang_vel: {}, joint_pos: {}, joint_vel: {}}
  critic: {draws: {}}
rewards:
  alive: {weight: 1}
  tilt: {weight: -2}
terminations:
  tilt: {max_deg: 25}
randomizers:
  mass_scale: {range: [0.95, 1.05]}
  latency_ms: {range: [0, 2]}
curriculum:
  window_episodes: 30
  stages:
    - {}
    - ranges: {mass_scale: [0.8, 1.2], latency_ms: [0, 10]}
rollout: {envs: 64, steps: 16, shard_envs: 8}
network: {actor: [32, 32], critic: [32, 32]}
ppo: {minibatches: 2, learning_rate: 3e-3, anneal_samples: 200_000}  # at a steady rate, one seed in six unlearns it
