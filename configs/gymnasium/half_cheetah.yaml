# Gymnasium's HalfCheetah-v5.
extends: common.yaml

robot:
  model: half_cheetah.xml
  joints: [bthigh, bshin, bfoot, fthigh, fshin, ffoot]

physics: {timestep_ms: 10}
control:
  rate_hz: 20
  action_scale: {bthigh: 120, bshin: 90, bfoot: 60, fthigh: 120, fshin: 60, ffoot: 30}
episode: {length_s: 50}

events:
  state_noise: {position: 0.1, velocity_gaussian: 0.1}

signals:
  observation: {value: "join(qpos[1:], qvel)", measurable: true}

rewards:
  forward: {type: expression, weight: 20, value: "(qpos[0] - previous(qpos[0])) / dt"}
  control: {type: expression, weight: -2, value: sum(action^2)}

ppo: {gamma: 0.98, lambda: 0.92, reward_scale: 0.02}
