"""Rehearses the whole loop against a stand-in robot in Bullet, whose parameters are hidden.

The loop reaches the stand-in only through landfall-drive and its logs. `eval` is the referee.

Example: python tests/bench/rehearsal.py --bin build/bin --runs build/recipes --cases go2
"""

import dataclasses
import tempfile
from pathlib import Path

from commands import Json, drive, landfall, parser_of, write
from recipes import SEEDS, seeded
from tables import duration, heading, listed, millions, progress, row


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


def rehearse(case: Case, programs: Path, out: Path, first: Path) -> dict[str, str]:
    """Returns the results by their descriptions."""
    robot = stand_in(case.experiment, case, out / "robot.yaml")
    on_stand = stand_in(case.rig, case, out / "on_stand.yaml")

    def score(run: Path) -> str:
        scoring = ["--conditions", robot, "--engine=bullet", "--episodes=200"]
        return f"{landfall(programs, 'eval', run, *scoring)['success_rate']:.1%}"

    def train(experiment: Path, name: str) -> Json:
        flags = f"--set=seed={SEEDS[0]}", f"--set=budget.samples={case.samples}"
        return landfall(programs, "train", experiment, *flags, "--out", out / name)

    landfall(programs, "export", first, "--out", out / "export")
    trials = [out / f"trial{seed}.csv" for seed in range(4)]
    for seed, log in enumerate(trials):
        drive(programs, out / "export", log, experiment=robot, engine="bullet", seed=seed)
    compared = landfall(programs, "compare", first, *trials, may_fail=True)
    for finding in compared["findings"]:
        progress(f"{case.experiment}: {finding['message']}")

    landfall(programs, "excite", case.rig, "--out", out / "moves.csv")
    drive(programs, out / "moves.csv", out / "stand.csv", experiment=on_stand, engine="bullet")
    fit = landfall(programs, "identify", case.rig, out / "stand.csv", "--out", out / "fit.yaml")
    evidence = [first, *trials, "--overlay", out / "fit.yaml"]
    refined = landfall(programs, "refine", *evidence, "--out", out / "refined.yaml")
    contained = [
        one["range"]["low"] <= case.hidden[one["type"]]["range"] <= one["range"]["high"]
        for one in fit["parameters"] + refined["parameters"]
        if one["type"] in case.hidden
    ]
    seconds = train(out / "refined.yaml", "refined")["wall_seconds"]

    blind = {
        "extends": case.experiment,
        "warm_start": str(first.resolve()),
        "curriculum": {"stages": [{"ranges": case.widened}]},
    }
    train(write(out / "blind.yaml", blind), "blind")
    hidden = (f"`{name}` {term['range']}" for name, term in case.hidden.items())
    return {
        "the stand-in's hidden parameters": listed(hidden),
        "success rate of the first policy": score(first),
        "success rate after the loop": score(out / "refined"),
        "success rate after blind widening": score(out / "blind"),
        "further training in the loop": f"{millions(case.samples)} samples, {duration(seconds)}",
        "refined ranges that contain the true value": f"{sum(contained)} of {len(contained)}",
    }


def main() -> None:
    """Prints a Markdown table, with a column for each case."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    options = parser.parse_args()
    cases = [CASES[name] for name in options.cases]
    columns = []
    for case in cases:
        first = seeded(options.bin, options.runs.resolve(), case.experiment).path
        with tempfile.TemporaryDirectory() as folder:
            columns.append(rehearse(case, options.bin, Path(folder), first))
    heading("quantity", *(f"`{case.experiment}`" for case in cases))
    for quantity in columns[0]:
        row(quantity, *(column[quantity] for column in columns))


if __name__ == "__main__":
    main()
