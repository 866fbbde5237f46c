# Gymnasium's Ant-v5.
extends: common.yaml

robot:
  model: ant.xml
  joints: [hip_4, ankle_4, hip_1, ankle_1, hip_2, ankle_2, hip_3, ankle_3]

physics: {timestep_ms: 10}
control: {rate_hz: 20, action_scale: 150}
episode: {length_s: 50}

events:
  state_noise: {position: 0.1, velocity_gaussian: 0.1}

signals:
  wrenches: "clip(cfrc_ext, -1, 1)"
  observation: {value: "join(qpos[2:], qvel, wrenches[6:])", measurable: true}
  healthy: "qpos[2] >= 0.2 && qpos[2] <= 1"

rewards:
  forward: {type: expression, weight: 20, value: "(xpos(torso).x - previous(xpos(torso).x)) / dt"}
  healthy: {type: expression, weight: 20, value: healthy}
  control: {type: expression, weight: -10, value: sum(action^2)}
  contact: {type: expression, weight: -0.01, value: sum(wrenches^2)}

terminations:
  unhealthy: {type: expression, value: not(healthy)}

network: {initial_std: 0.3}
ppo: {gamma: 0.98, lambda: 0.85, reward_scale: 0.02}
