"""RLlib's PPO, with a remote environment runner for each thread.

Ray asks the clouds' metadata addresses where it runs, even with its statistics off, so compare.py
starts this with no network but a loopback of its own.
"""

import math
import os
import tempfile

import ray
import torch
from gymnasium_env import maker_of
from harness import Job, serve
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.rl_module.default_model_config import DefaultModelConfig
from ray.tune import register_env


def train(job: Job) -> None:
    """Runs the job's updates."""
    make, ppo = maker_of(job), job.ppo
    batch = job.envs * job.steps
    network = DefaultModelConfig(
        fcnet_hiddens=job.experiment["network"]["actor"],
        fcnet_activation="elu",
        vf_share_layers=False,
        free_log_std=True,
    )
    config = (
        PPOConfig()
        .environment("robot", normalize_actions=False, clip_actions=True)
        .env_runners(
            num_env_runners=job.threads,
            num_envs_per_env_runner=job.envs // job.threads,
            rollout_fragment_length=job.steps,
        )
        .rl_module(model_config=network)
        .training(
            train_batch_size_per_learner=batch,
            minibatch_size=batch // int(ppo["minibatches"]),
            num_epochs=int(ppo["epochs"]),
            gamma=ppo["gamma"],
            lambda_=ppo["lambda"],
        )
    )
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with (
        tempfile.TemporaryDirectory() as folder,
        ray.init(
            "local",
            num_cpus=job.threads,
            include_dashboard=False,
            log_to_driver=False,
            _node_ip_address="127.0.0.1",
            _temp_dir=folder,
        ),
    ):
        register_env("robot", lambda _: make())
        algorithm = config.build_algo()
        weights = algorithm.learner_group.get_weights()
        for name, values in weights["default_policy"].items():
            if name.endswith(".log_std"):
                values[:] = math.log(float(job.experiment["network"]["initial_std"]))
        algorithm.learner_group.set_weights(weights)
        algorithm.env_runner_group.sync_weights(
            from_worker_or_learner_group=algorithm.learner_group, inference_only=True
        )
        # The runners wait while it learns.
        torch.set_num_threads(job.threads)
        for _ in range(job.updates):
            algorithm.train()
            job.note_update()
        algorithm.stop()


if __name__ == "__main__":
    serve(train, ["gymnasium"], ["ray"])
