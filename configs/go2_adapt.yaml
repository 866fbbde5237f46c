# The Go2's payload and motor strength change as it walks. A teacher that observes the true velocity
# trains first. A recurrent student then learns to imitate it, and is fine-tuned with PPO.
# This is a study, and not for a robot: with up to 8 kg on weakened motors, it falls and stamps too often for the gate.
extends: go2_walk.yaml

budget:
  samples: 5_000_000

teacher:
  samples: 3_000_000
distillation:
  samples: 600_000
ppo:
  gamma: 0.99  # with a shorter horizon, the policy risks falls to track closely
  anneal_samples: 6_000_000

observations:
  critic: {draws: null, base_height: null, foot_air_time: null}

# The usual tracking rewards are too wide to tell an error of 0.1 from one of 0.05.
rewards:
  fine_velocity: {type: track_velocity, weight: 0.75, width_m_s: 0.15}
  fine_yaw_rate: {type: track_yaw_rate, weight: 1, width_rad_s: 0.15}
  fall: null
reward_floor: 0  # otherwise the early policy is too timid to walk

randomizers:
  payload_kg: {range: [0, 3], x_m: [-0.15, 0.15], y_m: [-0.08, 0.08], z_m: 0.08, redraw_s: 3}
  strength_scale: {range: [0.9, 1.1], redraw_s: 4}

curriculum:
  promote_above: 0.5
  stages:
    - {}
    - ranges: {payload_kg: [0, 8], strength_scale: [0.6, 1.4], latency_ms: [0, 8]}

network: {recurrent: gru, recurrent_width: 64}
rollout: {envs: 96, steps: 24}
