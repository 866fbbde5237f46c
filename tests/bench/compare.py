"""Compares Landfall's speed with its peers' and with bare MuJoCo, on the Go2 and Gymnasium's Ant.

Each repeat runs every program in turn, and ratios are taken within a repeat, because a shared
machine's speed drifts. A sample is one control step. Run it from the repository's root.

Example: python tests/bench/compare.py --bin build/bin --tasks go2 --peers rsl_rl
"""

import argparse
import csv
import json
import os
import platform
import statistics
import sys
import tempfile
from pathlib import Path

import gymnasium
from commands import Json, landfall, output_of

PEERS_FOLDER = Path(__file__).resolve().with_name("peers")
WARMUP_UPDATES = 3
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
# The script, its arguments and the tasks that it has.
PEERS = {
    "rsl_rl": ("rsl_rl_peer.py", [], {"go2"}),
    "sb3": ("sb3_peer.py", [], {"go2", "ant"}),
    "sb3_processes": ("sb3_peer.py", ["--variant=processes"], {"go2", "ant"}),
    "sb3_envpool": ("sb3_peer.py", ["--variant=envpool"], {"ant"}),
    "rllib": ("rllib_peer.py", [], {"go2", "ant"}),
    "unilab": ("unilab_peer.py", [], {"go2"}),
    "envpool_stepping": ("envpool_peer.py", [], {"ant"}),
    "envpool_one_thread": ("envpool_peer.py", ["--threads=1"], {"ant"}),
}
# For the peers that would listen on the network or download from it.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
# Of times per sample: what is compared with what.
PART_RATIOS = {
    "worker over bare mj_step": ("bare_step", "worker"),
    "update over autograd": ("autograd", "update"),
    "update over its float32 form": ("float32_update", "update"),
    "update on two threads over one": ("update", "two_thread_update"),
}


def train_rate(programs: Path, task: str, run: Path, updates: int, precision: str) -> float:
    """Trains into `run`, and returns samples/s from the end of the warm-up to update `updates`."""
    # With lag 1 the last update has no collection beside it. Timing it would flatter Landfall.
    sizes = {
        "budget.samples": (updates + 1) * ENVS * STEPS,
        "rollout.envs": ENVS,
        "rollout.steps": STEPS,
        "rollout.shard_envs": 32,
        "ppo.epochs": 4,
        "ppo.minibatches": 4,
        "ppo.precision": precision,
    }
    settings = [f"--set={key}={value}" for key, value in sizes.items()]
    landfall(programs, "train", *TASKS[task], *settings, "--out", run)
    with (run / "metrics.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    first, last = rows[WARMUP_UPDATES - 1], rows[updates - 1]
    seconds = float(last["wall_seconds"]) - float(first["wall_seconds"])
    return (float(last["samples"]) - float(first["samples"])) / seconds


def measure(options: argparse.Namespace, task: str, run: Path, versions: Json) -> dict[str, float]:
    """Runs one repeat, adds to `versions` and returns the figures by their labels."""
    ours = train_rate(options.bin, task, run, options.updates, "auto")
    in_float32 = train_rate(options.bin, task, run.with_name("float32"), options.updates, "float32")
    parts = output_of(options.bin / "landfall-bench", run)
    versions["Landfall's mujoco"] = parts.pop("mujoco_version")
    parts.pop("serial_share")
    times = {name.removesuffix("_us_per_sample"): value for name, value in parts.items()}
    figures = {"samples/s: landfall": ours, "samples/s: landfall in float32": in_float32}
    figures |= {f"us a sample: {name}": value for name, value in times.items()}
    figures |= {f"speed of {label}": times[a] / times[b] for label, (a, b) in PART_RATIOS.items()}
    for name in options.peers:
        script, arguments, tasks = PEERS[name]
        if task not in tasks:
            continue
        print(f"{task}: {name}", file=sys.stderr)
        counts = f"--updates={options.updates}", f"--warmup={WARMUP_UPDATES}"
        peer = output_of(
            *(OFFLINE if name in {"rllib", "unilab"} else []),
            options.unilab_python if name == "unilab" else sys.executable,
            PEERS_FOLDER / script,
            run / "experiment.yaml",
            *counts,
            *arguments,
        )
        versions |= peer["versions"]
        theirs = figures[f"samples/s: {name}"] = peer["samples_per_second"]
        if name == "envpool_one_thread":
            figures[f"speed of worker over {name}"] = 1e6 / times["worker"] / theirs
        else:
            figures[f"speed of landfall over {name}"] = ours / theirs
            figures[f"speed of landfall in float32 over {name}"] = in_float32 / theirs
    return figures


def cpu_model() -> str:
    """Returns the processor's name, or its architecture where Linux gives no name."""
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return value.strip()
    return platform.machine()


def compare(options: argparse.Namespace) -> Json:
    """Returns the machine, the versions and, by task, each figure in every repeat."""
    versions: Json = {}
    tasks: Json = {task: {} for task in options.tasks}
    for _ in range(options.repeats):
        for task, figures in tasks.items():
            with tempfile.TemporaryDirectory(prefix="landfall-bench-") as folder:
                for label, value in measure(options, task, Path(folder) / "run", versions).items():
                    figures.setdefault(label, []).append(value)
    threads = len(os.sched_getaffinity(0))
    return {"cpu": cpu_model(), "threads": threads, "versions": versions, "tasks": tasks}


def table(report: Json) -> str:
    """Lays a report out for a terminal."""
    lines = [
        f"{report['cpu']}, {report['threads']} threads",
        ", ".join(f"{name} {version}" for name, version in report["versions"].items()),
    ]
    for task, figures in report["tasks"].items():
        lines += ["", f"{task}: median (min - max)"]
        for label, values in sorted(figures.items()):
            style = {"samples/s": ",.0f", "us a sample": ".1f"}.get(label.split(":")[0], ".2f")
            spread = f"({min(values):{style}} - {max(values):{style}})"
            lines.append(f"  {label:<44}{statistics.median(values):>9{style}}  {spread}")
    return "\n".join(lines)


def main() -> None:
    """Prints the report."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--unilab-python", default=sys.executable, help="one that has UniLab")
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program (default 3)")
    parser.add_argument("--updates", type=int, default=15, help="with the warm-up (default 15)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    options = parser.parse_args()
    if options.repeats < 1 or options.updates <= WARMUP_UPDATES:
        parser.error(f"--repeats must be at least 1, and --updates over {WARMUP_UPDATES}")
    # Spinning for 1 ms carries the peers' OpenMP threads from one operation of an update to
    # the next, which beats a passive wait; the default of 200 ms takes cores from physics.
    os.environ.setdefault("KMP_BLOCKTIME", "1")
    report = compare(options)
    print(json.dumps(report) if options.json else table(report))


if __name__ == "__main__":
    main()
