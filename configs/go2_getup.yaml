# A Go2 lies on its back, side or belly, with its legs in any pose. It must stand within 4 s, and stay up.
# This is a study, and not for a robot: rolling over strikes the ground harder than the gate allows.
extends: robots/go2/go2.yaml

budget:
  samples: 6_000_000

robot:
  balances: true

physics: {timestep_ms: 5, solver: sparse, solver_tolerance: 1e-4, disable: [island, midphase, eulerdamp]}
# Joint steps let the policy explore the joints' whole ranges, which it needs to roll over.
control: {rate_hz: 50, actions: joint_steps, action_scale: 0.15, action_clip: 1.5, max_lead: 0.7, filter_ms: 20}
safety: {max_tilt_deg: 180}
episode: {length_s: 6}

starts: {file: robots/go2/fallen.csv}  # from scripts/make_falls.py
events:
  reset_joints: {offset_rad: 0.03}

signals:
  upright: -gravity.z
  height_share: "clip(base_height / 0.28, 0, 1)"
  is_standing: >-
    upright > 0.95 && base_height > 0.24
    && not(largest(touching(trunk, head, chin, '*_hip', '*_thigh', '*_calf', '*_shin')))

observations:
  actor:
    base_ang_vel: {}
    gravity: {}
    joint_pos: {}
    joint_vel: {}
    target_lead: {}
    last_action: {}
  critic:
    base_lin_vel: {}
    base_height: {}
    draws: {}

rewards:  # per second
  righted: {type: expression, weight: 2.5, value: (1 + upright) / 2}
  risen: {type: expression, weight: 5, value: "max(0, upright)^2 * height_share^2"}  # with less, most seeds stay lying on the belly
  posed: {type: expression, weight: 2.5, value: "max(0, upright)^4 * (1 - tanh(mean(abs(joint_pos - default_pose))))"}
  standing: {type: expression, weight: 1, value: is_standing * (1 + mean(foot_touching)) / 2}
  torque: {weight: -1e-4}
  effort: {type: expression, weight: -0.01, value: sum(action^2)}
  peak_force_weights: {weight: -1, above: 2.2}
  speeding: {type: expression, weight: -0.1, value: "sum(max(abs(joint_vel) - 0.6 * speed_limit, 0))"}
  joint_limits: {weight: -1, share: 0.95}

success:  # tilted under 18 degrees, over 24 cm high and on its feet alone, for the last 2 s
  down: {type: expression, value: not(is_standing), over: peak, from_s: 4, below: 0.5}

randomizers:
  mass_scale: {range: [0.95, 1.05]}
  friction: {range: [0.7, 0.9]}
  latency_ms: {range: [0, 8]}
  actuator_gain_scale: {range: [1, 1]}

curriculum:
  promote_above: 0.6
  stages:
    - {}
    - ranges: {mass_scale: [0.8, 1.2], friction: [0.4, 1.2], latency_ms: [0, 20], actuator_gain_scale: [0.9, 1.1]}
      weights: {peak_force_weights: -15}

network: {initial_std: 0.6}
ppo: {entropy_weight: 0.001, reward_scale: 0.4, anneal_samples: 6_500_000}
