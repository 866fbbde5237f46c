"""Fits a box's mass and friction to logs of shoves in Bullet, and compares them with the truth.

Run it with `make bench-pushed`.
"""

import argparse
import random
from pathlib import Path

from commands import drive, landfall

RIG = "configs/rigs/panda_pushing.yaml"
LOGS, SHOVES = 4, 3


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


def main() -> None:
    """Prints a row for each box."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 21))
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    for seed in options.seeds:
        draw = random.Random(seed)
        truth = {"box_mass_kg": draw.uniform(0.2, 1.5), "box_friction": draw.uniform(0.2, 0.9)}
        hidden = [f"--option=set=randomizers.{name}.range={value}" for name, value in truth.items()]
        hidden.append(f"--option=set=randomizers.finger_friction.range={draw.uniform(0.2, 0.9)}")
        logs = [options.out / f"{seed}_{index}.csv" for index in range(LOGS)]
        for index, log in enumerate(logs):
            log.unlink(missing_ok=True)
            shoves = write_shoves(options.out / "shoves.csv", draw)
            flags = ["--record=object_pose=7", *hidden]
            where = {"experiment": RIG, "engine": "bullet", "seed": LOGS * seed + index}
            drive(options.bin, shoves, log, *flags, **where)
        overlay = options.out / f"{seed}.yaml"
        report = landfall(options.bin, "identify", RIG, *logs, "--out", overlay, may_fail=True)
        cells = [f"seed {seed}", "failed" if report["failed"] else "fitted"]
        for one in report["parameters"][: len(truth)]:
            true, low, high = truth[one["name"]], one["interval"]["low"], one["interval"]["high"]
            cells.append(
                f"{one['name']} {true:.3f}: {one['value'] / true - 1:+.1%}, "
                f"{'within' if low <= true <= high else 'outside'} {low:.3f} to {high:.3f}"
            )
        print(*cells, sep="; ", flush=True)


if __name__ == "__main__":
    main()
