"""Fits a box's mass and friction to logs of shoves in Bullet, and compares them with the truth.

Run it with `make bench-pushed`.
"""

import random
import statistics
import tempfile
from pathlib import Path

from commands import Json, drive, landfall, parser_of
from tables import heading, progress, row

RIG = "configs/rigs/panda_pushing.yaml"
LOGS, SHOVES = 4, 3
PARAMETERS = {"box_mass_kg": "mass", "box_friction": "friction"}


def write_shoves(path: Path, draw: random.Random) -> Path:
    """The base joint turns the hand into the box, draws it back a little, and waits."""
    rows, time_s, angle = ["time_s,panda_joint1", "0,0"], 0.0, 0.0
    for _ in range(SHOVES):
        time_s += 1.2
        rows.append(f"{time_s},{angle - 0.06 * (angle > 0)}")
        angle += 0.13
        time_s += draw.uniform(0.11, 0.3)
        rows.append(f"{time_s},{angle}")
        time_s += 0.3
        rows.append(f"{time_s},{angle}")
    path.write_text("\n".join([*rows, f"{time_s + 1},{angle}"]) + "\n")
    return path


def fit_box(programs: Path, folder: Path, seed: int) -> tuple[Json, dict[str, float]]:
    """Returns the report of `identify` on a random box, and the box's true parameters."""
    draw = random.Random(seed)
    truth = {"box_mass_kg": draw.uniform(0.2, 1.5), "box_friction": draw.uniform(0.2, 0.9)}
    hidden = [f"--option=set=randomizers.{name}.range={value}" for name, value in truth.items()]
    hidden.append(f"--option=set=randomizers.finger_friction.range={draw.uniform(0.2, 0.9)}")
    logs = [folder / f"{seed}_{index}.csv" for index in range(LOGS)]
    for index, log in enumerate(logs):
        shoves = write_shoves(folder / "shoves.csv", draw)
        where = {"experiment": RIG, "engine": "bullet", "seed": LOGS * seed + index}
        drive(programs, shoves, log, "--record=object_pose=7", *hidden, **where)
    overlay = folder / f"{seed}.yaml"
    report = landfall(programs, "identify", RIG, *logs, "--out", overlay, may_fail=True)
    progress(f"seed {seed}: {'failed' if report['failed'] else 'fitted'}")
    return report, truth


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 21))
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        boxes = [fit_box(options.bin, Path(folder), seed) for seed in options.seeds]
    failed = sum(bool(report["failed"]) for report, _ in boxes)
    heading(
        "the box's parameter",
        "median error",
        "largest error",
        "95% intervals that contain the true value",
        "fits that `identify` reports as failed",
    )
    for name, label in PARAMETERS.items():
        errors, contained = [], 0
        for report, truth in boxes:
            (estimate,) = (one for one in report["parameters"] if one["name"] == name)
            errors.append(abs(estimate["value"] / truth[name] - 1))
            contained += estimate["interval"]["low"] <= truth[name] <= estimate["interval"]["high"]
        row(
            label,
            f"{statistics.median(errors):.1%}",
            f"{max(errors):.1%}",
            f"{contained} of {len(boxes)}",
            f"{failed} of {len(boxes)}",
        )


if __name__ == "__main__":
    main()
