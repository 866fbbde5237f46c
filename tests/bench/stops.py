"""Drives trained exports in the simulated robot, and measures how they end and stand.

Example: python tests/bench/stops.py --runs build/recipes
"""

import csv
import math
import statistics
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from commands import drive, landfall, output_of, parser_of, write
from recipes import seeded
from tables import heading, listed, progress, row

WEIGHT_N = 9.81 * 15.206


class Bench:
    """The programs, the trained runs and a scratch folder.

    Each measurement returns its results by their descriptions.
    """

    def __init__(self, programs: Path, runs: Path, folder: Path) -> None:
        """Keeps the three folders."""
        self.programs, self.runs, self.folder = programs, runs, folder

    def export(self, name: str) -> Path:
        """Exports a shipped experiment's run, which it trains if need be."""
        run = seeded(self.programs, self.runs, name)
        landfall(self.programs, "export", run.path, "--out", self.folder / name)
        return self.folder / name

    def trace(self, export: Path, truth: str, seed: int, *flags: str) -> list[list[float]]:
        """Drives once, and returns the three values of `truth` from the end of the soft start on.

        Each step begins with 0 while the policy follows the command, and with 1 after that.
        """
        signal = {"truth": {"measurable": True, "value": f"join({truth})"}}
        robot = {"extends": str(export / "simulation/experiment.yaml"), "signals": signal}
        write(self.folder / "robot.yaml", robot | {"observations": {"actor": {"truth": {}}}})
        log, trace = self.folder / "log.csv", self.folder / "trace.csv"
        options = [f"experiment={self.folder / 'robot.yaml'}", f"trace={trace}", f"seed={seed}"]
        words = [f"--option={option}" for option in ["clock=lockstep", *options]]
        program = self.programs / "landfall-drive"
        common = "--robot=faulty", "--allow-unverified", f"--log={log}", "--json"
        output_of(program, export, *common, *words, *flags, may_fail=True)
        states = [step[2] for step in csv.reader(log.read_text().splitlines()[2:])]
        log.unlink()
        steps = list(csv.reader(trace.read_text().splitlines()))[:-1]
        return [
            [float(state != "running"), *map(float, step[2:])]
            for state, step in zip(states, steps, strict=True)
            if state != "starting"
        ]

    def normal_end(self, seeds: range) -> dict[str, str]:
        """The greatest contact force after a walk at 1 m/s ends, in body weights."""
        export = self.export("go2_walk")
        forces = []
        for seed in seeds:
            steps = self.trace(
                export, "peak_force_n, 0, 0", seed, "--command=1,0,0", "--length-s=4"
            )
            forces.append(max(step[1] for step in steps if step[0]) / WEIGHT_N)
        gentle = sum(force < 3 for force in forces)
        return {
            "drives with contact forces under 3 nominal body weights": f"{gentle} of {len(seeds)}",
            "the greatest contact force": f"{max(forces):.1f} nominal body weights",
        }

    def standing(self, name: str, seeds: range) -> dict[str, str]:
        """How far the base moves in 30 s of a zero command."""
        export = self.export(name)
        drifts = []
        for seed in seeds:
            flags = "--command=0,0,0", "--length-s=30", "--option=set=randomizers.push_m_s.range=0"
            steps = [step for step in self.trace(export, "base_pos", seed, *flags) if not step[0]]
            drifts.append(100 * math.dist(steps[0][1:3], steps[-1][1:3]))
        return {
            "the base's median drift": f"{statistics.median(drifts):.0f} cm",
            "the base's greatest drift": f"{max(drifts):.0f} cm",
        }

    def landing(self, seeds: range) -> dict[str, str]:
        """The drone's greatest height once its rotors are cut, and its fastest descent."""
        export = self.export("crazyflie_hover")
        truth = "base_height, rotate(base_quat, base_lin_vel)[2], 0"
        ends = [[step for step in self.trace(export, truth, seed) if step[0]] for seed in seeds]
        # A flight that a safety rule ended has only the second of its stop.
        ends = [steps for steps in ends if len(steps) > 51]
        height_m = max((steps[-50][1] for steps in ends), default=math.nan)
        descent_m_s = max((-step[2] for steps in ends for step in steps), default=math.nan)
        return {
            "landings": f"{len(ends)} of {len(seeds)}",
            "the base's greatest height when the rotors are cut": f"{100 * height_m:.1f} cm",
            "the fastest descent": f"{descent_m_s:.2f} m/s",
        }

    def false_stops(self, name: str, seeds: range) -> dict[str, str]:
        """How many drives without a fault are stopped in each engine, and by which rules."""
        export, log = self.export(name), self.folder / "log.csv"
        results = {}
        for engine in ["MuJoCo", "Bullet"]:
            stops: Counter[str] = Counter()
            for seed in seeds:
                result = drive(self.programs, export, log, engine=engine.lower(), seed=seed)
                log.unlink()
                if result["ending"] != "finished":
                    progress(f"{name} in {engine}, seed {seed}: {result['message']}")
                    stops[result["ending"]] += 1
            rules = (f"{count} by `{rule}`" for rule, count in stops.most_common())
            cell = f"{stops.total()} of {len(seeds)}" + (f": {listed(rules)}" if stops else "")
            results[f"drives stopped in {engine}"] = cell
        return results


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--drives", type=int, default=200, help="without a fault, in each engine")
    options = parser.parse_args()
    few = range(options.first_seed, options.first_seed + 20)
    many = range(options.first_seed, options.first_seed + options.drives)

    def show(name: str, situation: str, results: dict[str, str]) -> None:
        for measured, result in results.items():
            row(f"`{name}`", situation, measured, result)

    heading("policy", "situation", "what is measured", "result")
    with TemporaryDirectory() as folder:
        bench = Bench(options.bin, options.runs, Path(folder))
        show("go2_walk", "a normal end while walking at 1 m/s", bench.normal_end(few))
        for name in ["go2_walk", "go2_robust"]:
            show(name, "a zero command for 30 s, without pushes", bench.standing(name, few))
        show("crazyflie_hover", "a normal end", bench.landing(few))
        for name in ["go2_robust", "panda_reach"]:
            show(name, "no fault", bench.false_stops(name, many))


if __name__ == "__main__":
    main()
