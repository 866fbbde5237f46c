"""Times the Python package's environments against a worker's, and trains them with rsl_rl.

The policy that rsl_rl trains is then exported by rsl_rl, imported, evaluated and gated.
"""

import argparse
import contextlib
import io
import shutil
import statistics
import tempfile
import time
from pathlib import Path

import commands
import numpy as np
import torch
from rsl_rl.runners import OnPolicyRunner

import landfall
from landfall.rsl_rl import RslRlVecEnv

ROUNDS = 12
REPEATS = 5


def rate_against_worker(programs: Path, run: Path) -> float:
    """Returns the package's rate over a worker's, on one thread and through the same states."""
    stage = landfall.load_run(run).summary["stage"]
    ratios = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as folder:
            worker = commands.output_of(programs / "landfall-rounds", run, ROUNDS, folder)
            recorded = np.fromfile(Path(folder, "actions"), np.float32)
        envs, steps = worker["envs"], worker["steps"]
        by_step = recorded.reshape(ROUNDS, envs, steps, -1).swapaxes(1, 2)
        actions = by_step.reshape(ROUNDS * steps, envs, -1)
        environments = landfall.make_vec(run / "experiment.yaml", stage=stage, threads=1)
        start = time.process_time()
        environments.reset()
        for action in actions:
            environments.step(action)
        own = 1e6 * (time.process_time() - start) / (ROUNDS * steps * envs)
        print(f"worker {worker['us_per_sample']:.2f} us, package {own:.2f} us", flush=True)
        ratios.append(worker["us_per_sample"] / own)
    return float(statistics.median(ratios))


def train_with_rsl_rl(folder: Path, updates: int, seed: int) -> None:
    """Trains go2_walk with that experiment's own sizes, and writes `folder`/policy.onnx."""
    torch.manual_seed(seed)
    mlp = {"class_name": "MLPModel", "hidden_dims": [128, 128], "obs_normalization": True}
    noise = {"class_name": "GaussianDistribution", "std_type": "log", "init_std": 0.7}
    config = {
        "num_steps_per_env": 24,
        "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
        "actor": {**mlp, "distribution_cfg": noise},
        "critic": dict(mlp),
        "algorithm": {
            "class_name": "PPO",
            "num_learning_epochs": 4,
            "gamma": 0.97,
            "entropy_coef": 0.002,
            "desired_kl": 0.01,
        },
    }
    environments = landfall.make_vec("go2_walk", num_envs=512, seed=seed)
    start = time.monotonic()
    with contextlib.redirect_stdout(io.StringIO()):
        runner = OnPolicyRunner(RslRlVecEnv(environments), config)
        runner.learn(updates)
        seconds = time.monotonic() - start
        runner.export_policy_to_onnx(str(folder))
    print(f"rsl_rl: {updates * 512 * 24:,} samples in {seconds:.0f} s, stage {environments.stage}")


def main() -> None:
    """Prints the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--out", type=Path, required=True, help="a folder, which is replaced")
    parser.add_argument("--updates", type=int, default=400, help="rsl_rl's; with 0 it is left out")
    parser.add_argument("--seed", type=int, default=2)
    arguments = parser.parse_args()
    programs, out = arguments.bin, arguments.out
    shutil.rmtree(out, ignore_errors=True)
    commands.landfall(programs, "train", "go2_walk", "--out", out / "own")
    print(
        f"the package steps at {rate_against_worker(programs, out / 'own'):.0%} of a worker's rate"
    )
    if arguments.updates == 0:
        return
    train_with_rsl_rl(out, arguments.updates, arguments.seed)
    run = out / "imported"
    commands.landfall(
        programs, "import", out / "policy.onnx", "--experiment=go2_walk", "--out", run
    )
    success = commands.landfall(programs, "eval", run, "--episodes=500")["success_rate"]
    checks = commands.landfall(programs, "gate", run, may_fail=True)["checks"]
    failed = [check["name"] for check in checks if not check["passed"]]
    print(f"imported: {success:.1%} succeed; the gate's failed checks: {failed or 'none'}")


if __name__ == "__main__":
    main()
