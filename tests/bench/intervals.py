"""Counts how often identify's 95% intervals hold the truth, on random simulated arms.

Each has one to three links, hidden parameters and noisy encoders, and logs only positions.

Example: python tests/bench/intervals.py --bin build/bin --rigs 40
"""

import csv
import random
import tempfile
from pathlib import Path

from commands import Json, drive, landfall, parser_of, write
from tables import heading, row


def model(chance: random.Random, links: int) -> str:
    """Gives a hanging chain with random lengths, masses and axes."""
    text, length = "", 0.0
    for link in range(links):
        axis = chance.choice(["0 1 0", "1 0 0"])
        text += f'<body name="link{link}" pos="0 0 {-length}">'
        length = chance.uniform(0.15, 0.35)
        text += (
            f'<joint name="j{link}" axis="{axis}" armature="0.01" actuatorfrcrange="-40 40"/>'
            f'<geom type="capsule" size="0.02" fromto="0 0 0 0 0 {-length}" '
            f'mass="{chance.uniform(0.4, 1.5)}"/>'
        )
    chain = f'<body name="mount" pos="0 0 2">{text}{"</body>" * links}</body>'
    return f"<mujoco><worldbody>{chain}</worldbody></mujoco>"


def unknowns(links: int) -> Json:
    """Gives the randomizers to fit."""
    terms: Json = {"latency_ms": {"range": [0, 40]}, "armature_scale": {"range": [0.3, 3]}}
    for link in range(links):
        joint, body = {"joints": f"j{link}"}, {"bodies": f"link{link}"}
        terms[f"mass{link}"] = {"type": "mass_scale", "range": [0.6, 1.6]} | body
        terms[f"friction{link}"] = {"type": "joint_friction_nm", "range": [0, 0.5]} | joint
        terms[f"damping{link}"] = {"type": "joint_damping", "range": [0, 0.5]} | joint
    return terms


def keep_positions(log: Path) -> None:
    """Drops the columns of velocities and torques."""
    rows = list(csv.reader(log.read_text().splitlines()[1:]))
    kept = [i for i, name in enumerate(rows[0]) if not name.startswith(("joint_vel", "joint_tor"))]
    log.write_text("".join(",".join(cells[i] for i in kept) + "\n" for cells in rows))


def try_rig(programs: Path, folder: Path, seed: int) -> list[tuple[Json, float]]:
    """Returns each estimate with its truth."""
    chance = random.Random(seed)
    links = 1 + seed % 3
    (folder / "arm.xml").write_text(model(chance, links))
    terms = unknowns(links)
    settings = {
        "robot": {"model": "arm.xml", "kp": chance.uniform(15, 40), "kd": 0.8},
        "physics": {"timestep_ms": 5, "solver": "sparse"},
        "control": {"rate_hz": 100},
        "sensors": {"joint_pos": {"gaussian_rad": chance.uniform(0.0005, 0.005)}},
        "randomizers": terms,
        "rig": {"excitation": {"length_s": 4}, "starts": 2},
    }
    rig = write(folder / "rig.yaml", settings)
    truth = {name: chance.uniform(*term["range"]) for name, term in terms.items()}
    hidden = {name: {"range": value} for name, value in truth.items()}
    robot = write(folder / "robot.yaml", {"extends": "rig.yaml", "randomizers": hidden})
    moves, log = folder / "moves.csv", folder / f"{seed}.csv"
    landfall(programs, "excite", rig, "--out", moves)
    drive(programs, moves, log, experiment=robot, seed=seed)
    keep_positions(log)
    report = landfall(programs, "identify", rig, log, "--out", folder / "fit.yaml")
    return [(estimate, truth[estimate["name"]]) for estimate in report["parameters"]]


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__)
    parser.add_argument("--rigs", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        rigs = [try_rig(options.bin, Path(folder), seed) for seed in range(options.rigs)]
    heading("parameters", "95% intervals", "intervals that contain the true value")
    for label, wanted in [("all", (True, False)), ("those reported as determined", (True,))]:
        holds = [
            estimate["interval"]["low"] <= truth <= estimate["interval"]["high"]
            for rig in rigs
            for estimate, truth in rig
            if estimate["determined"] in wanted
        ]
        row(label, len(holds), f"{sum(holds)} ({sum(holds) / max(len(holds), 1):.1%})")


if __name__ == "__main__":
    main()
