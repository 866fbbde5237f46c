"""What the outside tests share."""

import json
import os
import subprocess
import tempfile
from pathlib import Path

BIN = Path(os.environ["LANDFALL_BIN"]).resolve()
CARTPOLE = "tests/data/cartpole.yaml"


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def new_folder(test):
    return Path(test.enterContext(tempfile.TemporaryDirectory()))


def random_export(folder, config, *overrides):
    """Makes `folder`/run and `folder`/export, and returns the worker's recorded steps."""
    steps = output(BIN / "landfall-record", folder / "run", config, *overrides)
    export = [BIN / "landfall", "export", folder / "run", "--out", folder / "export"]
    output(*export, stderr=subprocess.DEVNULL)
    return steps


def start(test, *command, **options):
    """Starts a program that ends with the test."""
    process = test.enterContext(subprocess.Popen(command, text=True, **options))
    test.addCleanup(process.terminate)
    return process


def start_learner(test, *flags):
    """Starts a learner and a worker on free ports, and returns the learner's address."""
    quiet = ["--metrics=off", "--threads=1"]
    own = ["--data-dir", new_folder(test), "--listen=127.0.0.1:0", "--json", *flags]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    learner = start(test, BIN / "landfall-learner", *own, *quiet, **streams)
    address = json.loads(learner.stdout.readline())["listen"]
    start(test, BIN / "landfall-worker", "--learner", address, *quiet, **streams)
    return address


def rsl_rl_config(**actor):
    """Seeds PyTorch, and returns the settings of a small `OnPolicyRunner`."""
    import torch  # noqa: PLC0415

    torch.manual_seed(1)
    torch.set_num_threads(1)
    mlp = {"class_name": "MLPModel", "hidden_dims": [32, 24], "obs_normalization": True}
    return {
        "num_steps_per_env": 16,
        "obs_groups": {"actor": ["actor"], "critic": ["critic"]},
        "actor": {**mlp, "distribution_cfg": {"class_name": "GaussianDistribution"}, **actor},
        "critic": mlp,
        "algorithm": {"class_name": "PPO", "num_mini_batches": 2, "desired_kl": 0.02},
    }
