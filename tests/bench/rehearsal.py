"""Rehearses the whole loop against a stand-in robot in Bullet, whose parameters are hidden.

The loop reaches the stand-in only through landfall-drive and its logs. `eval` is the referee.

Example: python tests/bench/rehearsal.py go2 --bin build/bin --out build/rehearsal
"""

import argparse
import dataclasses
import json
from pathlib import Path

from commands import Json, drive, landfall, write


@dataclasses.dataclass
class Case:
    """A shipped experiment and rig, and how the stand-in differs from them."""

    experiment: str
    rig: str
    # By randomizer: its term, with the one value that the stand-in has.
    hidden: Json
    # The last stage's ranges, three times as wide, for comparison.
    widened: Json
    samples: int


CASES = {
    "go2": Case(
        "go2_walk_base",
        "rigs/go2_in_air",
        {
            "latency_ms": {"range": 50},
            "actuator_gain_scale": {"range": 0.7},
            "joint_friction_nm": {"range": 1.2},
            "mass_scale": {"range": 1.15},
            "joint_damping_scale": {"range": 1},
            "friction": {"range": 0.8},
        },
        {
            "mass_scale": [0.2, 2.2],
            "friction": [0.1, 2.3],
            "latency_ms": [0, 60],
            "joint_damping_scale": [0.4, 1.6],
            "actuator_gain_scale": [0.7, 1.3],
        },
        1_500_000,
    ),
    "panda": Case(
        "panda_reach",
        "rigs/panda",
        {
            "latency_ms": {"range": 120},
            "payload_kg": {"range": 1.8, "bodies": "panda_link7", "z_m": 0.21},
            "actuator_gain_scale": {"range": 0.6},
            "joint_friction_scale": {"range": 2.5, "joints": "panda_joint?"},
            "joint_damping_scale": {"range": 1},
            "mass_scale": {"range": 1},
        },
        {
            "mass_scale": [0.7, 1.3],
            "latency_ms": [0, 105],
            "joint_friction_scale": [0.1, 1.9],
            "joint_damping_scale": [0.1, 1.9],
        },
        3_000_000,
    ),
}


def stand_in(base: str, case: Case, path: Path) -> Path:
    """Writes the hidden robot, in the setting of an experiment or a rig."""
    # What a rig would fit and the stand-in does not hide is as the model has it.
    others = {"armature_scale": 1, "joint_damping_offset": 0, "payload_kg": 0}
    terms: Json = (
        {name: {"range": value} for name, value in others.items()} if base == case.rig else {}
    )
    terms |= case.hidden
    if base == "rigs/go2_in_air":
        terms |= {"joint_damping": {"range": 0.1}, "leg_mass_scale": {"range": 1}}
    return write(path, {"extends": base, "randomizers": terms, "curriculum": {"stages": [{}]}})


def rehearse(case: Case, programs: Path, out: Path, first: Path) -> Json:
    """Returns the figures."""
    robot = stand_in(case.experiment, case, out / "robot.yaml")
    on_stand = stand_in(case.rig, case, out / "on_stand.yaml")

    def score(run: Path) -> float:
        scoring = ["--conditions", robot, "--engine=bullet", "--episodes=200"]
        return float(landfall(programs, "eval", run, *scoring)["success_rate"])

    def train(experiment: Path, name: str) -> Json:
        budget = f"--set=budget.samples={case.samples}"
        summary = landfall(programs, "train", experiment, "--out", out / name, budget, "--resume")
        return {"success": score(out / name), "training_s": round(summary["wall_seconds"])}

    figures: Json = {"first": score(first)}
    landfall(programs, "export", first, "--out", out / "export")
    trials = [out / f"trial{seed}.csv" for seed in range(4)]
    for seed, log in enumerate(trials):
        drive(programs, out / "export", log, experiment=robot, engine="bullet", seed=seed)
    compared = landfall(programs, "compare", first, *trials, may_fail=True)
    figures["findings"] = [finding["message"] for finding in compared["findings"]]

    landfall(programs, "excite", case.rig, "--out", out / "moves.csv")
    drive(programs, out / "moves.csv", out / "stand.csv", experiment=on_stand, engine="bullet")
    fit = landfall(programs, "identify", case.rig, out / "stand.csv", "--out", out / "fit.yaml")
    evidence = [first, *trials, "--overlay", out / "fit.yaml"]
    refined = landfall(programs, "refine", *evidence, "--out", out / "refined.yaml")
    figures["ranges"] = {}
    for name, term in case.hidden.items():
        estimates = fit["parameters"] + refined["parameters"]
        ranges = [one["range"] for one in estimates if one["type"] == name]
        holds = sum(one["low"] <= term["range"] <= one["high"] for one in ranges)
        figures["ranges"][name] = (
            f"{holds} of {len(ranges)} hold {term['range']}, as in {ranges[:2]}"
        )
    print(json.dumps(figures, indent=2), flush=True)

    blind = {
        "extends": case.experiment,
        "warm_start": str(first.resolve()),
        "curriculum": {"stages": [{"ranges": case.widened}]},
    }
    return {
        "refined": train(out / "refined.yaml", "refined"),
        "widened blindly": train(write(out / "blind.yaml", blind), "blind"),
    }


def main() -> None:
    """Prints the figures as JSON."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--bin", type=Path, default=Path("build/bin"))
    parser.add_argument("--out", type=Path, required=True, help="a folder for the runs and logs")
    parser.add_argument("--first", type=Path, help="a finished run of the experiment, to save time")
    options = parser.parse_args()
    case = CASES[options.case]
    options.out.mkdir(parents=True, exist_ok=True)
    first = options.first or options.out / "first"
    if options.first is None:
        landfall(options.bin, "train", case.experiment, "--out", first, "--resume")
    print(json.dumps(rehearse(case, options.bin, options.out, first), indent=2))


if __name__ == "__main__":
    main()
