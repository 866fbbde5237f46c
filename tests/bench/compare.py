"""Compares Landfall's speed on go2_walk with bare MuJoCo and with rsl_rl.

Each repeat runs `landfall train`, `landfall-bench` and the peer in turn, and ratios are taken
within a repeat, because a shared machine's speed drifts. Run it from the repository's root.

Example: python tests/bench/compare.py --bin build/bin --repeats 5
"""

import argparse
import csv
import json
import os
import platform
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, TypeAlias

import yaml

Json: TypeAlias = dict[str, Any]

EXPERIMENT = Path("configs/go2_walk.yaml")
TASK = Path("configs/tasks/walk.yaml")
PEER = Path(__file__).with_name("peer.py")
WARMUP_UPDATES = 5

# The table's sections: a heading, a number format, and labels by figure.
SECTIONS = [
    (
        "Training, samples/s",
        ",.0f",
        {"train_samples_per_second": "landfall train", "peer_samples_per_second": "rsl_rl"},
    ),
    (
        "Landfall's parts, us per sample",
        ".1f",
        {
            "bare_step_us_per_sample": "bare mj_step",
            "worker_us_per_sample": "worker thread",
            "inference_us_per_sample": "inference",
            "update_us_per_sample": "update",
        },
    ),
    (
        "rsl_rl's parts on all threads, us per sample",
        ".1f",
        {"peer_collection_us_per_sample": "collection", "peer_update_us_per_sample": "update"},
    ),
    (
        "Ratios of rates",
        ".2f",
        {
            "worker_to_bare_step": "worker thread / bare mj_step",
            "train_to_peer": "landfall train / rsl_rl",
        },
    ),
]


class BenchError(Exception):
    """A measurement failed, or would not be a fair one."""


def run_json(*command: object) -> Json:
    """Returns the JSON object that a program prints. Its standard error is shown if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise BenchError(f"{shlex.join(words)} gave status {done.returncode}:\n{done.stderr}")
    try:
        result: Json = json.loads(done.stdout)
    except json.JSONDecodeError as error:
        raise BenchError(f"{shlex.join(words)} did not print JSON:\n{done.stdout}") from error
    return result


def train_rate(programs: Path, run: Path, updates: int) -> float:
    """Trains into `run`, and returns samples/s from the end of the warm-up to update `updates`."""
    rollout = yaml.safe_load(TASK.read_text())["rollout"]
    # A run's last `lag` updates have no collection beside them. Timing them would flatter Landfall.
    samples = (updates + rollout["lag"]) * rollout["envs"] * rollout["steps"]
    budget = f"budget.samples={samples}"
    run_json(programs / "landfall", "train", EXPERIMENT, "--out", run, "--set", budget, "--json")
    with (run / "metrics.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    if len(rows) < updates:
        raise BenchError(f"metrics.csv has {len(rows)} updates; expected at least {updates}")
    first, last = rows[WARMUP_UPDATES - 1], rows[updates - 1]
    seconds = float(last["wall_seconds"]) - float(first["wall_seconds"])
    return (float(last["samples"]) - float(first["samples"])) / seconds


def measure(programs: Path, updates: int, threads: int, label: str) -> tuple[Json, Json]:
    """Runs one repeat, and returns its figures and the peer's versions."""
    with tempfile.TemporaryDirectory(prefix="landfall-bench-") as folder:
        run = Path(folder) / "run"
        print(f"{label}: landfall train", file=sys.stderr)
        train = train_rate(programs, run, updates)
        print(f"{label}: landfall-bench", file=sys.stderr)
        parts = run_json(programs / "landfall-bench", run)
        print(f"{label}: rsl_rl", file=sys.stderr)
        options = [f"--updates={updates}", f"--warmup={WARMUP_UPDATES}", f"--threads={threads}"]
        peer = run_json(sys.executable, PEER, run / "experiment.yaml", *options)
    ours, theirs = parts["mujoco_version"], peer["versions"]["mujoco"]
    if ours != theirs:
        raise BenchError(
            f"Landfall has MuJoCo {ours} and the peer {theirs}; "
            "pin one version in environment.yml and tests/bench/environment.yml"
        )
    figures = {
        "train_samples_per_second": train,
        "peer_samples_per_second": peer["samples_per_second"],
        "bare_step_us_per_sample": parts["bare_step_us_per_sample"],
        "worker_us_per_sample": parts["worker_us_per_sample"],
        "inference_us_per_sample": parts["inference_us_per_sample"],
        "update_us_per_sample": parts["update_us_per_sample"],
        "peer_collection_us_per_sample": peer["collection_us_per_sample"],
        "peer_update_us_per_sample": peer["update_us_per_sample"],
        "worker_to_bare_step": parts["bare_step_us_per_sample"] / parts["worker_us_per_sample"],
        "train_to_peer": train / peer["samples_per_second"],
    }
    return figures, peer["versions"]


def cpu_model() -> str:
    """Returns the processor's name, or its architecture where Linux gives no name."""
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        key, _, value = line.partition(":")
        if key.strip() == "model name":
            return value.strip()
    return platform.machine()


def compare(programs: Path, repeats: int, updates: int) -> Json:
    """Returns the report: the machine, the versions and each figure's spread over the repeats."""
    threads = len(os.sched_getaffinity(0))
    results = [
        measure(programs, updates, threads, f"repeat {i + 1} of {repeats}") for i in range(repeats)
    ]
    names, versions = results[0]
    series = {name: [figures[name] for figures, _ in results] for name in names}
    return {
        "cpu": cpu_model(),
        "threads": threads,
        "versions": versions,
        "repeats": repeats,
        "updates": updates,
        "warmup_updates": WARMUP_UPDATES,
        "figures": {
            name: {"median": statistics.median(values), "min": min(values), "max": max(values)}
            for name, values in series.items()
        },
    }


def table(report: Json) -> str:
    """Lays a report out for a terminal."""
    lines = [
        f"{report['cpu']}, {report['threads']} threads",
        ", ".join(f"{name} {version}" for name, version in report["versions"].items()),
        f"{EXPERIMENT}, updates {report['warmup_updates'] + 1} to {report['updates']}; "
        f"median (min - max) of {report['repeats']}",
    ]
    for heading, style, labels in SECTIONS:
        lines += ["", heading]
        for name, label in labels.items():
            median, low, high = (report["figures"][name][key] for key in ("median", "min", "max"))
            lines.append(f"  {label:<30}{median:>9{style}}  ({low:{style}} - {high:{style}})")
    return "\n".join(lines)


def parse_arguments() -> argparse.Namespace:
    """Exits with status 2 on bad arguments or missing files."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, required=True, help="the folder of the built programs")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each program (default 3)")
    parser.add_argument("--updates", type=int, default=30, help="with the warm-up (default 30)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    arguments = parser.parse_args()
    if arguments.repeats < 1:
        parser.error("--repeats must be at least 1")
    if arguments.updates <= WARMUP_UPDATES:
        parser.error(f"--updates must be more than the {WARMUP_UPDATES} of the warm-up")
    for path in (EXPERIMENT, arguments.bin / "landfall", arguments.bin / "landfall-bench"):
        if not path.is_file():
            parser.error(f"{path} is missing; run `make bench` from the repository's root")
    return arguments


def main() -> int:
    """Returns the exit status: 1 if a program failed or the MuJoCo versions differ."""
    arguments = parse_arguments()
    try:
        report = compare(arguments.bin.resolve(), arguments.repeats, arguments.updates)
    except (BenchError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    print(json.dumps(report) if arguments.json else table(report))
    return 0


if __name__ == "__main__":
    sys.exit(main())
