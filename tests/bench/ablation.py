"""Trains the walking Go2 under four kinds of randomization, and scores all on wider conditions.

Run it from the repository's root.

Example: python tests/bench/ablation.py --bin build/bin --seeds 2
"""

import json
import tempfile
from pathlib import Path

from commands import Json, landfall, parser_of
from tables import heading, listed, row

NAMES = ["mass_scale", "friction", "latency_ms", "joint_damping_scale", "actuator_gain_scale"]
NOMINAL = dict(zip(NAMES, [1, 0.8, 0, 1, 1], strict=True))
# The last stage of go2_walk_base, which no variant goes beyond.
WIDEST = dict(zip(NAMES, [[0.6, 1.4], [0.3, 1.3], [0, 20], [0.8, 1.2], [0.9, 1.1]], strict=True))
WIDER = dict(zip(NAMES, [[0.5, 1.6], [0.2, 1.5], [0, 35], [0.5, 2], [0.75, 1.25]], strict=True))
# Success alone is scored.
NO_FORCE_PENALTY = {"rewards": {"peak_force_weights": None}}


def only(ranges: Json) -> Json:
    """Gives an experiment with one stage."""
    return {"extends": "go2_walk_base", "curriculum": {"stages": [{"ranges": ranges}]}}


VARIANTS: dict[str, Json] = {
    "none": only(NOMINAL),
    "the widest ranges from the start": only(WIDEST),
    "ranges that widen in stages": {"extends": "go2_walk_base"},
    "ADR": {"extends": "go2_adr", "curriculum": {"adr": {"limits": WIDEST}}},
}


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--samples", type=int, default=2_500_000)
    parser.add_argument("--episodes", type=int, default=500)
    options = parser.parse_args()

    heading("randomization in training", "success rate of each seed", "episodes with a fall")
    with tempfile.TemporaryDirectory() as temporary:
        trained, wider = Path(temporary, "trained.yaml"), Path(temporary, "wider.yaml")
        wider.write_text(json.dumps(only(WIDER)))
        for name, experiment in VARIANTS.items():
            successes, falls = [], []
            for seed in range(1, options.seeds + 1):
                settings = {"seed": seed, "budget": {"samples": options.samples}}
                trained.write_text(json.dumps(experiment | settings | NO_FORCE_PENALTY))
                run = Path(temporary, f"{name}-{seed}")
                landfall(options.bin, "train", trained, "--out", run)
                scoring = ["--conditions", wider, "--episodes", options.episodes]
                report = landfall(options.bin, "eval", run, *scoring)
                failures = report["failures"].items()
                fallen = sum(count for cause, count in failures if cause.startswith("terminations"))
                successes.append(f"{report['success_rate']:.1%}")
                falls.append(f"{fallen / options.episodes:.1%}")
            row(name, listed(successes), listed(falls))


if __name__ == "__main__":
    main()
