"""Compares Landfall's speed with its peers' and with bare MuJoCo, on the Go2 and Gymnasium's Ant.

Each repeat runs every program in turn, and ratios are taken within a repeat, because a shared
machine's speed drifts. A sample is one control step. Run it from the repository's root.

Example: python tests/bench/compare.py --bin build/bin --tasks go2 --peers rsl_rl
"""

import argparse
import csv
import dataclasses
import os
import statistics
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import gymnasium
from commands import landfall, output_of, parser_of
from recipes import SEEDS
from tables import heading, progress, row

# The microseconds per sample of each program and part, in one repeat on one task.
Times: TypeAlias = dict[str, float]

PEERS_FOLDER = Path(__file__).resolve().with_name("peers")
WARMUP_UPDATES = 3
PART_REPEATS = 3
ENVS, STEPS = 256, 24
# Both get one batch and one pair of networks, which suit the peers better than small ones.
TASKS = {
    "go2": ["configs/go2_walk_base.yaml"],
    "ant": [
        "configs/gymnasium/ant.yaml",
        f"--set=robot.model={Path(gymnasium.__file__).parent}/envs/mujoco/assets/ant.xml",
        "--set=physics.solver=sparse",
        "--set=network.actor=[128, 128]",
    ],
}


@dataclasses.dataclass
class Peer:
    """Another library's program. Its label takes the version of its first package."""

    label: str
    tasks: set[str]
    script: str
    arguments: tuple[str, ...] = ()


PEERS = {
    "rsl_rl": Peer("rsl_rl {}", {"go2"}, "rsl_rl_peer.py"),
    "unilab": Peer("UniLab {}", {"go2"}, "unilab_peer.py"),
    "rllib": Peer("RLlib {}", {"go2", "ant"}, "rllib_peer.py"),
    "sb3": Peer("Stable-Baselines3 {}", {"go2", "ant"}, "sb3_peer.py"),
    "sb3_processes": Peer(
        "Stable-Baselines3 {} with `SubprocVecEnv`",
        {"go2", "ant"},
        "sb3_peer.py",
        ("--variant=processes",),
    ),
    "sb3_envpool": Peer(
        "Stable-Baselines3 {} with EnvPool", {"ant"}, "sb3_peer.py", ("--variant=envpool",)
    ),
    "envpool_stepping": Peer("EnvPool {}, stepping without learning", {"ant"}, "envpool_peer.py"),
    # It is compared with a worker, which has one thread too.
    "envpool_one_thread": Peer("", {"ant"}, "envpool_peer.py", ("--threads=1",)),
}
# With processes, Stable-Baselines3 is slower than without, and takes as long as all other peers.
DEFAULT_PEERS = [name for name in PEERS if name != "sb3_processes"]
# For the peers that would listen on the network or download from it.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
# Each row's label, the time that it shows, and the time that divides it if it is a speed-up.
PARTS = [
    ("worker: µs per sample", "worker", None),
    ("worker: µs of inference per sample", "inference", None),
    ("worker: speed-up over bare `mj_step`", "bare_step", "worker"),
    ("worker: speed-up over EnvPool, which does no inference", "envpool_one_thread", "worker"),
    ("update: µs per sample", "update", None),
    ("update: µs per sample in float32", "float32_update", None),
    ("update: speed-up over LibTorch's autograd", "autograd", "update"),
    ("update: speed-up of two threads over one", "update", "two_thread_update"),
]


def train_rate(programs: Path, task: str, run: Path, updates: int) -> float:
    """Trains into `run`, and returns samples/s from the end of the warm-up to update `updates`."""
    # With lag 1 the last update has no collection beside it. Timing it would flatter Landfall.
    sizes = {
        "budget.samples": (updates + 1) * ENVS * STEPS,
        "rollout.envs": ENVS,
        "rollout.steps": STEPS,
        "rollout.shard_envs": 32,
        "ppo.epochs": 4,
        "ppo.minibatches": 4,
        "seed": SEEDS[0],
    }
    settings = [f"--set={key}={value}" for key, value in sizes.items()]
    landfall(programs, "train", *TASKS[task], *settings, "--out", run)
    with (run / "metrics.csv").open(newline="") as file:
        metrics = list(csv.DictReader(file))
    first, last = metrics[WARMUP_UPDATES - 1], metrics[updates - 1]
    seconds = float(last["wall_seconds"]) - float(first["wall_seconds"])
    return (float(last["samples"]) - float(first["samples"])) / seconds


def measure(options: argparse.Namespace, task: str, run: Path, labels: dict[str, str]) -> Times:
    """Runs one repeat, and adds the peers that it ran to `labels`."""
    times = {"landfall": 1e6 / train_rate(options.bin, task, run, options.updates)}
    for name, value in output_of(options.bin / "landfall-bench", run, PART_REPEATS).items():
        if name.endswith("_us_per_sample"):
            times[name.removesuffix("_us_per_sample")] = value
    for name in options.peers:
        peer = PEERS[name]
        if task not in peer.tasks:
            continue
        progress(f"{task}: {name}")
        result = output_of(
            *(OFFLINE if name in {"rllib", "unilab"} else []),
            options.unilab_python if name == "unilab" else sys.executable,
            PEERS_FOLDER / peer.script,
            run / "experiment.yaml",
            f"--updates={options.updates}",
            f"--warmup={WARMUP_UPDATES}",
            *peer.arguments,
        )
        times[name] = 1e6 / result["samples_per_second"]
        if peer.label:
            labels[name] = peer.label.format(*result["versions"].values())
    return times


def spread(values: Iterable[float], form: str) -> str:
    """Formats the median of the repeats, with the lowest and the highest in brackets."""
    if not (found := sorted(values)):
        return ""
    return f"{statistics.median(found):{form}} ({found[0]:{form}} to {found[-1]:{form}})"


def show_libraries(tasks: dict[str, list[Times]], labels: dict[str, str]) -> None:
    """Prints each library's rate of training."""
    columns = ["samples/s", "Landfall's speed-up"]
    heading("library", *(f"{task.title()}: {column}" for task in tasks for column in columns))
    for name, label in {"landfall": "`landfall train`", **labels}.items():
        cells = []
        for repeats in tasks.values():
            found = [times for times in repeats if name in times]
            cells.append(spread((round(1e6 / times[name], -2) for times in found), ",.0f"))
            speedups = (times[name] / times["landfall"] for times in found if name in labels)
            cells.append(spread(speedups, ".1f"))
        row(label, *cells)


def show_parts(tasks: dict[str, list[Times]]) -> None:
    """Prints the figures of a worker and of the learner's update."""
    heading("measurement", *(task.title() for task in tasks))
    for label, name, divisor in PARTS:
        by_task = (
            [times[name] / (times[divisor] if divisor else 1) for times in repeats if name in times]
            for repeats in tasks.values()
        )
        row(label, *(spread(values, ".1f") for values in by_task))


def main() -> None:
    """Prints two Markdown tables."""
    parser = parser_of(__doc__)
    parser.add_argument("--unilab-python", default=sys.executable, help="one that has UniLab")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=DEFAULT_PEERS)
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program (default 3)")
    parser.add_argument("--updates", type=int, default=15, help="with the warm-up (default 15)")
    options = parser.parse_args()
    if options.repeats < 1 or options.updates <= WARMUP_UPDATES:
        parser.error(f"--repeats must be at least 1, and --updates over {WARMUP_UPDATES}")
    # Spinning for 1 ms carries the peers' OpenMP threads from one operation of an update to
    # the next, which beats a passive wait; the default of 200 ms takes cores from physics.
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    labels: dict[str, str] = {}
    tasks: dict[str, list[Times]] = {task: [] for task in options.tasks}
    for _ in range(options.repeats):
        for task, repeats in tasks.items():
            with tempfile.TemporaryDirectory(prefix="landfall-bench-") as folder:
                repeats.append(measure(options, task, Path(folder, "run"), labels))
    show_libraries(tasks, labels)
    show_parts(tasks)


if __name__ == "__main__":
    main()
