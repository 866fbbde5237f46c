"""Counts the samples that panda_lift needs to reach 50% success, with and without demonstrations.

The run without them is the one that recipes.py keeps, and its policy gives the demonstrations
through landfall-drive.

Example: python tests/bench/cloning.py --bin build/bin --runs build/recipes
"""

import csv
import tempfile
from pathlib import Path

from commands import drive, landfall, parser_of
from recipes import seeded, seeds_of
from tables import heading, row

EXPERIMENT = "panda_lift"
DEMONSTRATIONS = 50


def samples_to_half(run: Path) -> int | None:
    """Returns the samples after which half of a run's training episodes first succeeded."""
    with (run / "metrics.csv").open(newline="") as file:
        for update in csv.DictReader(file):
            if float(update["success_rate"] or 0) >= 0.5:
                return int(float(update["samples"]))
    return None


def train_on_demonstrations(programs: Path, teacher: Path, folder: Path, *settings: str) -> Path:
    """Logs drives of a finished run's policy, and returns a new run that starts from those logs."""
    export, logs, run = folder / "export", folder / "logs", folder / "run"
    landfall(programs, "export", teacher, "--out", export)
    logs.mkdir()
    for seed in range(DEMONSTRATIONS):
        drive(programs, export, logs / f"{seed}.csv", "--length-s=5", "--soft-start-s=0", seed=seed)
    flags = [f"--set={setting}" for setting in [f"demonstrations.logs={logs}", *settings]]
    landfall(programs, "train", EXPERIMENT, *flags, "--out", run)
    return run


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--seeds", type=int, choices=[1, 2, 3], default=3, help="how many")
    options = parser.parse_args()

    heading(
        "seed",
        "samples until 50% success, without demonstrations",
        f"with {DEMONSTRATIONS} demonstrations, including the samples of behaviour cloning",
    )
    for trial, seed in enumerate(seeds_of(EXPERIMENT)[: options.seeds]):
        alone = seeded(options.bin, options.runs, EXPERIMENT, trial=trial).path
        needed = samples_to_half(alone)
        if needed is None:
            raise RuntimeError(f"{alone} never reached 50%")
        budget = needed // 2
        with tempfile.TemporaryDirectory() as folder:
            settings = f"seed={seed}", f"budget.samples={budget}"
            run = train_on_demonstrations(options.bin, alone, Path(folder), *settings)
            with_logs = samples_to_half(run)
        cell = f"{round(with_logs, -3):,}" if with_logs else f"over {round(budget, -3):,}"
        row(seed, f"{round(needed, -3):,}", cell)


if __name__ == "__main__":
    main()
