"""Times the Python package's environments against a worker's, and trains them with rsl_rl.

The policy that rsl_rl trains is then exported by rsl_rl, imported, evaluated and gated.
"""

import contextlib
import io
import statistics
import tempfile
import time
from pathlib import Path

import commands
import numpy as np
import torch
from commands import parser_of
from recipes import SEEDS, seeded, verdict_of
from rsl_rl.runners import OnPolicyRunner
from tables import duration, heading, millions, row

import landfall
from landfall.rsl_rl import RslRlVecEnv

ROUNDS = 12
REPEATS = 5
ENVS, STEPS = 512, 24


def show_stepping(programs: Path, run: Path) -> None:
    """Prints the package's time and a worker's, on one thread and through the same states."""
    stage = landfall.load_run(run).summary["stage"]
    repeats = []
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
        repeats.append((worker["us_per_sample"], own, worker["us_per_sample"] / own))
    in_worker, in_package, ratio = map(statistics.median, zip(*repeats, strict=True))
    heading(
        "CPU time per sample in a worker",
        "in the Python package",
        "the package's rate, relative to the worker's",
    )
    row(f"{in_worker:.1f} µs", f"{in_package:.1f} µs", f"{ratio:.0%}")


def train_with_rsl_rl(folder: Path, updates: int, seed: int) -> float:
    """Trains go2_walk, writes `folder`/policy.onnx, and returns the seconds of training."""
    torch.manual_seed(seed)
    mlp = {"class_name": "MLPModel", "hidden_dims": [128, 128], "obs_normalization": True}
    noise = {"class_name": "GaussianDistribution", "std_type": "log", "init_std": 0.7}
    config = {
        "num_steps_per_env": STEPS,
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
    environments = landfall.make_vec("go2_walk", num_envs=ENVS, seed=seed)
    start = time.monotonic()
    with contextlib.redirect_stdout(io.StringIO()):
        runner = OnPolicyRunner(RslRlVecEnv(environments), config)
        runner.learn(updates)
        seconds = time.monotonic() - start
        runner.export_policy_to_onnx(str(folder))
    return seconds


def show_rsl_rl(programs: Path, folder: Path, updates: int, seed: int) -> None:
    """Prints what rsl_rl's policy reaches once it is imported."""
    seconds = train_with_rsl_rl(folder, updates, seed)
    policy, run = folder / "policy.onnx", folder / "imported"
    commands.landfall(programs, "import", policy, "--experiment=go2_walk", "--out", run)
    evaluation = commands.landfall(programs, "eval", run, "--episodes=500", "--draws=0")
    # No check depends on the sweeps.
    gate = commands.landfall(programs, "gate", run, "--set=gate.sweep_episodes=0", may_fail=True)
    heading("policy", "training samples", "training time", "success in 500 episodes", "verdict")
    row(
        "`go2_walk`, trained by rsl_rl and imported",
        millions(updates * ENVS * STEPS),
        duration(seconds),
        f"{evaluation['success_rate']:.1%}",
        verdict_of([gate]),
    )


def main() -> None:
    """Prints two Markdown tables."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--updates", type=int, default=400, help="rsl_rl's")
    parser.add_argument("--seed", type=int, default=SEEDS[0])
    options = parser.parse_args()
    show_stepping(options.bin, seeded(options.bin, options.runs, "go2_walk").path)
    with tempfile.TemporaryDirectory() as folder:
        show_rsl_rl(options.bin, Path(folder), options.updates, options.seed)


if __name__ == "__main__":
    main()
