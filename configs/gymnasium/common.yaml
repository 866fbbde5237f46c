# The settings that Gymnasium's MuJoCo tasks share. Their models are not shipped, so give yours with
#   --set robot.model=.../gymnasium/envs/mujoco/assets/NAME.xml
# Gymnasium's rewards are per step and Landfall's are per second, so every weight here is
# Gymnasium's divided by the control period.
budget:
  samples: 1_000_000

robot:
  balances: true

scene: {ground: none}
control: {torque_joints: "*", action_clip: 1}

observations:
  actor:
    observation: {}

rollout: {envs: 32, steps: 64, shard_envs: 8}
network: {actor: [64, 64], critic: [128, 128], initial_std: 0.6}
ppo: {epochs: 8, minibatches: 8, gamma: 0.99, entropy_weight: 0, value_clip: 10, target_kl: 0.03, anneal_samples: 1_000_000}
