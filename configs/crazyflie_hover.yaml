# A Crazyflie flies to a point and stays there in the wind, with its position from a tracker.
# This is a study, and not for a robot: with some seeds, it tips too far in more episodes than the gate allows.
extends: robots/crazyflie/crazyflie.yaml

budget:
  samples: 10_000_000

physics: {timestep_ms: 5, disable: [island, midphase, eulerdamp]}
control: {rate_hz: 50, action_scale: 0.02, action_clip: 3}
episode: {length_s: 6}

commands:
  goal: {type: position, x_m: [-0.5, 0.5], y_m: [-0.5, 0.5], z_m: [1, 2]}

events:
  reset_base: {clearance_m: [1, 2], yaw_rad: 0.5, tilt_rad: 0.3, speed_m_s: 0.3, spin_rad_s: 0.5}

signals:
  tracked_position: {value: base_pos, measurable: true, unit: m}
  tracked_velocity: {value: "rotate(base_quat, base_lin_vel)", measurable: true, unit: m/s}
  error_m: norm(command - base_pos)

sensors:
  tracked_position: {gaussian: 0.002}
  tracked_velocity: {gaussian: 0.02}

observations:
  actor:
    offset: {from: tracked_position, to: command, knee_m: 0.5}
    tracked_velocity: {frames: 2}
    axes: {of: base_quat}
    gravity: {}
    base_ang_vel: {frames: 4}
    last_action: {frames: 8}  # the lagging rotors are still following these actions
  critic:
    draws: {}

rewards:  # per second
  alive: {weight: 1.5}
  near: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.8)}
  there: {type: expression, weight: 1, value: 1 - tanh(error_m / 0.12)}
  heading: {type: expression, weight: -0.5, value: "base_quat[3]^2"}
  spin: {type: expression, weight: -0.1, value: norm(base_ang_vel)}
  tilt: {weight: -2}
  action_rate: {weight: -0.02}
  crash: {type: termination, weight: -10}  # once
reward_floor: 0

terminations:
  crashed: {type: expression, value: collided}
  tilted: {type: tilt, max_deg: 45}  # well inside the safety layer's limit
  lost: {type: expression, value: error_m > 2.5}

success:
  at_goal_m: {type: expression, value: error_m, over: peak, from_s: 4, below: 0.1}

randomizers:
  mass_scale: {range: [0.97, 1.03]}
  strength_scale: {range: [0.98, 1.02], each: true}
  motor_lag_ms: {range: [50, 100]}
  latency_ms: {range: [0, 10]}
  tracker_latency_ms: {type: latency_ms, range: [5, 20], signals: "tracked_*"}
  wind_m_s: {range: [0, 0.5]}

curriculum:
  promote_above: 0.6
  stages:
    - {}
    - ranges: {mass_scale: [0.9, 1.1], motor_lag_ms: [50, 180], wind_m_s: [0, 1.5]}
  evaluation: {ranges: {motor_lag_ms: [50, 150]}}  # training on slower rotors leaves a margin

network: {actor: [64, 64], critic: [64, 64], initial_std: 0.5, min_std: 0.2}
ppo: {gamma: 0.985, entropy_weight: 0.001, reward_scale: 0.5, anneal_samples: 10_500_000}
