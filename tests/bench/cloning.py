"""Counts the samples that panda_lift needs to reach 50% success, with and without demonstrations.

The run without them goes on to its end, and its policy then gives the demonstrations through
landfall-drive. Run it from the repository's root.

Example: python tests/bench/cloning.py --bin build/bin --out build/cloning
"""

import argparse
import csv
from pathlib import Path

from commands import drive, landfall

EXPERIMENT = "configs/panda_lift.yaml"
DEMONSTRATIONS = 50


def samples_to_half(run: Path) -> int | None:
    """Returns the samples after which half of a run's training episodes first succeeded."""
    with (run / "metrics.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if float(row["success_rate"] or 0) >= 0.5:
                return int(float(row["samples"]))
    return None


def main() -> None:
    """Prints both counts."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--out", type=Path, required=True, help="runs in it are resumed")
    options = parser.parse_args()
    alone, shown, export, logs = (
        options.out / name for name in ["alone", "shown", "export", "logs"]
    )

    landfall(options.bin, "train", EXPERIMENT, "--out", alone, "--resume")
    needed = samples_to_half(alone)
    if needed is None:
        raise RuntimeError(f"{alone} never reached 50%")
    print(f"without demonstrations: {needed:,} samples", flush=True)

    landfall(options.bin, "export", alone, "--out", export)
    logs.mkdir(exist_ok=True)
    for seed in range(DEMONSTRATIONS):
        log = logs / f"{seed}.csv"
        if not log.exists():
            drive(options.bin, export, log, "--length-s=5", "--soft-start-s=0", seed=seed)
    settings = [f"--set=demonstrations.logs={logs}", f"--set=budget.samples={needed // 2}"]
    landfall(options.bin, "train", EXPERIMENT, *settings, "--out", shown, "--resume")
    with_logs = samples_to_half(shown)
    print(f"with {DEMONSTRATIONS}:", f"{with_logs:,} samples" if with_logs else "over half as many")


if __name__ == "__main__":
    main()
