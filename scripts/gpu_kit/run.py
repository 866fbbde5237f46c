"""Checks and times Landfall's learner on this machine's GPU and cores, and writes a report.

It needs PyTorch, CMake, a C++20 compiler and, if PyTorch is built for CUDA, CUDA's headers. Without
a GPU, every step runs on the CPU. A step that fails does not stop the others.

Example: python3 run.py --out report
"""

import argparse
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

KIT = Path(__file__).resolve().parent
EXPERIMENT = "go2_walk_cluster"
MOST_CORES = 16
# For each core. The rate is then steady, and every run takes about as long.
TIMED_SAMPLES = 600_000


def output_of(*words: object, cores: int | None = None) -> Any:  # noqa: ANN401
    """Returns what one of the kit's programs prints with --json, run on the first `cores` cores."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    pin = ["taskset", "--cpu-list", ",".join(map(str, allowed))]
    command = [*pin, str(KIT / "bin" / str(words[0])), *map(str, words[1:]), "--json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        raise RuntimeError(f"{words[0]} ended with status {done.returncode}: {done.stdout}")
    return json.loads(done.stdout)


def build_module(folder: Path) -> str:
    """Builds LibTorch's module, puts it where the programs look, and returns PyTorch's folder."""
    torch = importlib.util.find_spec("torch")
    if torch is None or torch.origin is None:
        raise RuntimeError(f"{sys.executable} has no PyTorch")
    prefixes = [Path(torch.origin).parent]
    if nvcc := shutil.which("nvcc"):
        prefixes.append(Path(nvcc).resolve().parents[1])
    settings = [f"-DCMAKE_PREFIX_PATH={';'.join(map(str, prefixes))}", "-DLANDFALL_WERROR=OFF"]
    source = KIT / "src/learner/ppo/libtorch"
    subprocess.run(["cmake", "-S", source, "-B", folder, *settings], check=True, stdout=sys.stderr)
    subprocess.run(["cmake", "--build", folder], check=True, stdout=sys.stderr)
    shutil.copytree(folder / "lib", KIT / "lib", dirs_exist_ok=True)
    return str(prefixes[0])


def train(run: Path) -> dict[str, object]:
    """Trains to the end, on the GPU if that agrees with the CPU, and evaluates in MuJoCo."""
    summary = output_of("landfall", "train", EXPERIMENT, "--out", run)
    evaluation = output_of("landfall", "eval", run, "--episodes=500")
    kept = ("device", "precision", "stage", "wall_seconds", "samples_per_second", "weights_sha256")
    return {key: summary[key] for key in kept} | {"success_rate": evaluation["success_rate"]}


def time_cores(folder: Path, most: int) -> dict[int, float]:
    """Returns the samples per second of training on the CPU, by the number of cores."""
    rates = {}
    for cores in (2**power for power in range(most.bit_length())):
        settings = ["--set=device=cpu", f"--set=budget.samples={TIMED_SAMPLES * cores}"]
        words = ["train", EXPERIMENT, "--out", folder / str(cores), *settings]
        rates[cores] = output_of("landfall", *words, cores=cores)["samples_per_second"]
    return rates


def main() -> int:
    """Returns the exit status."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for report.json")
    out = parser.parse_args().out
    out.mkdir(parents=True, exist_ok=True)
    cores = min(MOST_CORES, len(os.sched_getaffinity(0)))
    report: dict[str, dict[str, object]] = {}
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        steps: dict[str, Callable[[], object]] = {
            "module": lambda: build_module(work / "module"),
            "gradients_and_update": lambda: output_of(
                "landfall-device-check", f"--threads={cores}"
            ),
            "training": lambda: train(work / "run"),
            "samples_per_second_by_cores": lambda: time_cores(work / "cores", cores),
        }
        for title, step in steps.items():
            start = time.monotonic()
            try:
                report[title] = {"result": step()}
            except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
                report[title] = {"error": str(error)}
            report[title]["seconds"] = round(time.monotonic() - start, 1)
            (out / "report.json").write_text(json.dumps(report, indent=1))
    print(json.dumps(report, indent=1))
    return 1 if any("error" in outcome for outcome in report.values()) else 0


if __name__ == "__main__":
    sys.exit(main())
