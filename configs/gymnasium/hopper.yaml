# Gymnasium's Hopper-v5.
extends: common.yaml

budget:
  samples: 3_000_000

robot:
  model: hopper.xml
  joints: [thigh_joint, leg_joint, foot_joint]

physics: {timestep_ms: 2}
control: {rate_hz: 125, action_scale: 200}
episode: {length_s: 8}

events:
  state_noise: {position: 0.005, velocity: 0.005}

signals:
  observation: {value: "join(qpos[1:], clip(qvel, -10, 10))", measurable: true}
  healthy: "qpos[1] > 0.7 && abs(qpos[2]) < 0.2 && largest(abs(join(qpos[2:], qvel))) < 100"

rewards:
  forward: {type: expression, weight: 125, value: "(qpos[0] - previous(qpos[0])) / dt"}
  healthy: {type: expression, weight: 125, value: healthy}
  control: {type: expression, weight: -0.125, value: sum(action^2)}

terminations:
  unhealthy: {type: expression, value: not(healthy)}

# With less exploration, some seeds settle for one lunge or for standing still.
network: {initial_std: 0.8, min_std: 0.35}
ppo: {gamma: 0.995, reward_scale: 0.005, anneal_samples: 3_000_000}
