"""Trains a resolved experiment with rsl_rl's PPO and prints its speed as one JSON object.

Example: python tests/bench/peer.py runs/go2_walk/experiment.yaml --updates 30
"""

import argparse
import contextlib
import importlib.metadata
import io
import json
import os
import platform
import statistics
import sys
import time
from pathlib import Path

# OpenMP reads this as it loads. Spinning for 1 ms carries its threads from one operation of an
# update to the next, which beats a passive wait; the default of 200 ms takes cores from physics.
os.environ.setdefault("KMP_BLOCKTIME", "1")

import mujoco
import torch
import yaml
from go2_env import Config, Go2Env
from rsl_rl.runners import OnPolicyRunner

# Minibatches of a few thousand samples through small networks leave little for more threads to do.
MAX_UPDATE_THREADS = 8


def runner_config(experiment: Config) -> Config:
    """Translates an experiment's networks and PPO settings for `OnPolicyRunner`."""
    network = experiment["network"]
    ppo = {key: float(value) for key, value in experiment["ppo"].items()}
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


def train(runner: OnPolicyRunner, updates: int, update_threads: int) -> list[tuple[float, float]]:
    """Returns the seconds that each iteration spent collecting and updating. They leave no gaps."""
    times: list[tuple[float, float]] = []
    update = runner.alg.update
    start = time.perf_counter()

    def timed_update() -> object:
        nonlocal start
        collected = time.perf_counter()
        torch.set_num_threads(update_threads)
        losses = update()
        torch.set_num_threads(1)
        end = time.perf_counter()
        times.append((collected - start, end - collected))
        start = end
        return losses

    runner.alg.update = timed_update
    # Inference stays on one thread: after it, OpenMP's others would spin on the physics' cores.
    torch.set_num_threads(1)
    runner.learn(updates)
    return times


def parse_arguments() -> argparse.Namespace:
    """Exits with status 2 on bad arguments."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("experiment", type=Path, help="a run's experiment.yaml")
    parser.add_argument("--updates", type=int, default=30, help="updates, with the warm-up")
    parser.add_argument("--warmup", type=int, default=5, help="first updates that are not timed")
    parser.add_argument(
        "--threads", type=int, default=len(os.sched_getaffinity(0)), help="by default, one per CPU"
    )
    arguments = parser.parse_args()
    if not 0 <= arguments.warmup < arguments.updates:
        parser.error("--warmup must be at least 0 and less than --updates")
    if arguments.threads < 1:
        parser.error("--threads must be at least 1")
    return arguments


def main() -> int:
    """Returns the exit status: 2 for an experiment that the peer cannot run."""
    arguments = parse_arguments()
    try:
        experiment = yaml.safe_load(arguments.experiment.read_text())
        env = Go2Env(experiment, arguments.experiment.parent, arguments.threads)
        runner = build_runner(experiment, env)
    except KeyError as error:
        print(f"{arguments.experiment}: no key {error}; is it resolved?", file=sys.stderr)
        return 2
    except (OSError, ValueError, yaml.YAMLError) as error:
        print(f"{arguments.experiment}: {error}", file=sys.stderr)
        return 2

    update_threads = min(arguments.threads, MAX_UPDATE_THREADS)
    times = train(runner, arguments.updates, update_threads)[arguments.warmup :]
    samples = len(times) * env.num_envs * runner.cfg["num_steps_per_env"]
    collection_s, update_s = map(sum, zip(*times, strict=True))
    result = {
        "samples_per_second": samples / (collection_s + update_s),
        "collection_us_per_sample": 1e6 * collection_s / samples,
        "update_us_per_sample": 1e6 * update_s / samples,
        "mean_return": statistics.fmean(env.returns) if env.returns else None,
        "threads": arguments.threads,
        "versions": {
            "python": platform.python_version(),
            "mujoco": mujoco.mj_versionString(),
            "torch": torch.__version__,
            "numpy": importlib.metadata.version("numpy"),
            "rsl_rl": importlib.metadata.version("rsl-rl-lib"),
        },
    }
    print(json.dumps(result))
    return 0


if __name__ == "__main__":
    sys.exit(main())
