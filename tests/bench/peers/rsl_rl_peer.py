"""rsl_rl's PPO on the NumPy Go2."""

import contextlib
import io
import sys

import torch
from go2_env import Go2Env
from harness import Config, Job, serve
from rsl_rl.runners import OnPolicyRunner

# Minibatches of a few thousand samples through small networks leave little for more threads to do.
MAX_UPDATE_THREADS = 8


def runner_config(experiment: Config) -> Config:
    """Translates an experiment's networks and PPO settings for `OnPolicyRunner`."""
    network = experiment["network"]
    ppo = {key: float(value) for key, value in experiment["ppo"].items() if key != "precision"}
    mlp = {"class_name": "MLPModel", "activation": "elu", "obs_normalization": True}
    return {
        "num_steps_per_env": int(experiment["rollout"]["steps"]),
        "obs_groups": {"actor": ["actor"], "critic": ["actor", "privileged"]},
        "check_for_nan": False,
        "actor": {
            **mlp,
            "hidden_dims": network["actor"],
            "distribution_cfg": {
                "class_name": "GaussianDistribution",
                "std_type": "log",
                "init_std": float(network["initial_std"]),
                "std_range": (float(network["min_std"]), float(network["max_std"])),
            },
        },
        "critic": {**mlp, "hidden_dims": network["critic"]},
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": int(ppo["epochs"]),
            "num_mini_batches": int(ppo["minibatches"]),
            "gamma": ppo["gamma"],
            "lam": ppo["lambda"],
            "clip_param": ppo["clip"],  # rsl_rl clips values by this too
            "value_loss_coef": ppo["value_weight"],
            "entropy_coef": ppo["entropy_weight"],
            "learning_rate": ppo["learning_rate"],
            "schedule": "adaptive" if ppo["target_kl"] > 0 else "fixed",
            "desired_kl": ppo["target_kl"],
            "max_grad_norm": ppo["max_gradient_norm"],
        },
    }


def build_runner(experiment: Config, env: Go2Env) -> OnPolicyRunner:
    """Returns a runner that logs nothing, with PyTorch's fused Adam in place of the plain one."""
    torch.manual_seed(int(float(experiment["seed"])))
    with contextlib.redirect_stdout(io.StringIO()):  # it prints the networks
        runner = OnPolicyRunner(env, runner_config(experiment), log_dir=None, device="cpu")
    parameters = runner.alg.optimizer.param_groups[0]["params"]
    runner.alg.optimizer = torch.optim.Adam(parameters, lr=runner.alg.learning_rate, fused=True)
    return runner


def train(job: Job) -> None:
    """Runs the job's updates, and says so after each once it walks well enough for promotion."""
    env = Go2Env(job.experiment, job.folder, job.threads)
    runner = build_runner(job.experiment, env)
    update = runner.alg.update

    def update_on_all_threads() -> object:
        torch.set_num_threads(min(job.threads, MAX_UPDATE_THREADS))
        losses = update()
        torch.set_num_threads(1)
        job.note_update()
        if env.success.reached:
            samples = len(job.ends) * job.envs * job.steps
            print(f"reached stage 1 after {samples:,} samples", file=sys.stderr, flush=True)
        return losses

    runner.alg.update = update_on_all_threads
    # Inference stays on one thread: after it, OpenMP's others would spin on the physics' cores.
    torch.set_num_threads(1)
    runner.learn(job.updates)


if __name__ == "__main__":
    serve(train, ["numpy"], ["rsl-rl-lib", "torch", "mujoco"])
