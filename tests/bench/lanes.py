"""Measures the lanes engine against MuJoCo, on the policies and the states of finished runs.

It prints the time of a physics step and of a worker's sample, and then the time of the Go2's step
in other simulators, which this Python must have. With --success it prints instead how well the two
engines agree. It trains the runs that --runs lacks, where recipes.py keeps them.

Example: python tests/bench/lanes.py --runs build/recipes --success go2_walk panda_lift
"""

import sys
from pathlib import Path

from commands import Json, landfall, output_of, parser_of
from recipes import seeded
from tables import heading, row

TIMED = ["go2_walk", "go2_robust", "go2_rough", "panda_lift"]
COMPARED = [
    *(f"go2_{name}" for name in ["walk", "rough", "getup"]),
    *(f"panda_{name}" for name in ["lift", "insert"]),
    "rover_navigate",
    "crazyflie_hover",
]
PEERS = {"mujoco": "MuJoCo {}, from PyPI", "mujoco-warp": "MuJoCo Warp {}, on the CPU"}
GO2 = Path("configs/robots/go2/go2.xml")
STEPPING_PEER = Path(__file__).resolve().with_name("peers") / "stepping_peer.py"
STATES = 10_000
EPISODES = 500


def elliptic_go2(folder: Path) -> Path:
    """Writes the Go2 with the cones and the feet's friction of MuJoCo Menagerie's."""
    text = GO2.read_text()
    for old, new in {
        "<size ": '<option cone="elliptic" impratio="100"/><size ',
        'size="0.022"': 'size="0.022" condim="6" friction="0.8 0.02 0.01"',
    }.items():
        if old not in text:
            raise ValueError(f"{GO2} no longer has {old}")
        text = text.replace(old, new)
    model = (folder / "go2_elliptic.xml").resolve()
    model.write_text(text)
    return model


def measure(programs: Path, run: Path, *overrides: str, states: int = 0) -> Json:
    """Times a round in both engines, and compares their steps from that many states."""
    return output_of(programs / "landfall-bench-lanes", run, states, *overrides)


def show_times(programs: Path, runs: dict[str, Path]) -> None:
    """Prints a row for each run, and a second one for the walking Go2."""

    def show(label: str, figures: Json) -> None:
        row(
            label,
            f"{figures['mj_step_us']:.1f} µs",
            f"{figures['lanes_step_us']:.2f} µs",
            f"{figures['step_speedup']:.0f}",
            f"{figures['worker_us_per_sample']:.1f} µs",
            f"{figures['worker_speedup']:.1f}",
        )

    heading(
        "experiment",
        "`mj_step`",
        "a step in lanes",
        "speed-up of a step",
        "a worker's sample",
        "the worker's speed-up over bare `mj_step`",
    )
    for name, run in runs.items():
        show(f"`{name}`", measure(programs, run))
        if name == "go2_walk":
            show(
                "`go2_walk` with the elliptic cones and rolling friction of Menagerie's Go2",
                measure(programs, run, f"robot.model={elliptic_go2(run.parent)}"),
            )


def show_peers(programs: Path, go2_walk: Path) -> None:
    """Prints the time that other simulators take for the walking Go2's steps."""
    # This also leaves the steps of the run's own model in its folder, where the peers read them.
    lanes_us = measure(programs, go2_walk)["lanes_step_us"]
    peers = output_of(sys.executable, STEPPING_PEER, go2_walk)
    heading("simulator", "a step of `go2_walk`, with the nominal model", "speed-up of lanes")
    for name, label in PEERS.items():
        step_us = peers["step_us"][name]
        row(label.format(peers["versions"][name]), f"{step_us:.1f} µs", f"{step_us / lanes_us:.0f}")


def show_agreement(programs: Path, runs: dict[str, Path]) -> None:
    """Prints how well single steps agree, and the success rates of the same episodes."""
    heading(
        "experiment",
        "median error, in rad/s or m/s",
        "states within 1e-3",
        "states beyond 1e-3 that MuJoCo's own sensitivity does not explain",
        "success in MuJoCo",
        "success in lanes",
    )
    for name, run in runs.items():
        figures = measure(programs, run, states=STATES)
        flags = "--draws=0", f"--episodes={EPISODES}"
        reports = [
            landfall(programs, "eval", run, f"--engine={engine}", *flags)
            for engine in ["mujoco", "lanes"]
        ]
        row(
            f"`{name}`",
            f"{figures['median_error']:.0e}".replace("e-0", "e-"),
            f"{1 - figures['outliers'] / figures['states']:.2%}",
            figures["outliers"] - figures["sensitive_outliers"],
            *(f"{report['success_rate']:.1%}" for report in reports),
        )


def main() -> None:
    """Prints two Markdown tables, or one with --success."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--success", action="store_true", help="measure agreement and not speed")
    parser.add_argument("names", nargs="*", help="shipped experiments; by default, a few")
    options = parser.parse_args()

    def run_of(name: str) -> Path:
        return seeded(options.bin, options.runs, name).path

    if options.success:
        show_agreement(options.bin, {name: run_of(name) for name in options.names or COMPARED})
    else:
        show_times(options.bin, {name: run_of(name) for name in options.names or TIMED})
        show_peers(options.bin, run_of("go2_walk"))


if __name__ == "__main__":
    main()
