"""Times Landfall and rsl_rl from their launch to 85% walking success at the first stage.

Landfall trains go2_walk as it is shipped, and rsl_rl the same task with a plain PPO recipe. Run it
from the repository's root.

Example: python tests/bench/time_to_walk.py --bin build/bin --seeds 3
"""

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from commands import landfall, parser_of
from tables import heading, row

EXPERIMENT = "configs/go2_walk.yaml"
PLAIN_EXPERIMENT = "configs/go2_walk_base.yaml"
PEER = Path(__file__).resolve().with_name("peers") / "rsl_rl_peer.py"
PEER_RECIPE = [
    "--set=rollout={envs: 256, steps: 24}",
    "--set=network={actor: [128, 128], critic: [128, 128], initial_std: 0.7}",
    "--set=ppo={epochs: 4, minibatches: 4, gamma: 0.97, lambda: 0.95, clip: 0.2}",
    "--set=ppo={entropy_weight: 0.005, learning_rate: 1e-3, target_kl: 0.02}",
    "--set=rewards.gait_clearance=null",
]
PEER_MOST_UPDATES = 1000
PROMOTION = re.compile(r"reached stage 1 after ([\d,]+) samples")


def until_promotion(*words: object) -> tuple[float, int]:
    """Runs a command until it logs its first promotion, and returns the seconds and the samples."""
    start = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in words], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        lines = []
        for line in process.stderr or []:
            if found := PROMOTION.search(line):
                seconds = time.perf_counter() - start
                process.terminate()
                process.communicate()
                return seconds, int(found[1].replace(",", ""))
            lines.append(line)
    raise RuntimeError(f"{words[0]} ended without reaching the threshold:\n{''.join(lines)}")


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    # For the reason that compare.py gives.
    os.environ.setdefault("KMP_BLOCKTIME", "1")

    results: dict[str, list[tuple[float, int]]] = {"Landfall": [], "rsl_rl": []}
    for seed in range(1, options.seeds + 1):
        with tempfile.TemporaryDirectory(prefix="landfall-bench-") as folder:
            ours, theirs = Path(folder, "ours"), Path(folder, "theirs")
            train = ["train", f"--set=seed={seed}", "--out"]
            # The peer reads the resolved experiment of a run.
            landfall(
                options.bin,
                *train,
                theirs,
                PLAIN_EXPERIMENT,
                *PEER_RECIPE,
                "--set=budget.samples=1",
            )
            peer = [PEER, theirs / "experiment.yaml", f"--updates={PEER_MOST_UPDATES}"]
            own = until_promotion(options.bin / "landfall", *train, ours, EXPERIMENT)
            results["Landfall"].append(own)
            results["rsl_rl"].append(until_promotion(sys.executable, *peer))
    heading("trainer", "median time to 85% success", "fastest to slowest seed", "samples needed")
    for trainer, runs in results.items():
        seconds, samples = zip(*runs, strict=True)
        row(
            trainer,
            f"{statistics.median(seconds):.1f} s",
            f"{min(seconds):.1f} to {max(seconds):.1f} s",
            f"{min(samples) / 1e6:.2f} to {max(samples) / 1e6:.2f} M",
        )


if __name__ == "__main__":
    main()
