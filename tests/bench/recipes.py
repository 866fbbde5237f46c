"""Trains and gates the shipped experiments, on seeds that were not used to tune them.

It prints a table, and keeps the runs in --out. A second call goes on where the first one stopped.
After a change to an experiment or to training, delete the folders of the runs that it affects.

Example: python tests/bench/recipes.py --out build/recipes go2_robust 'panda_*'
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from collections.abc import Callable
from fnmatch import fnmatch
from pathlib import Path

from commands import Json, children_cpu_s, landfall, parser_of
from tables import duration, heading, listed, millions, row

# Recipes are tuned on seeds below these.
SEEDS = (21, 22, 23)
# These recipes were tuned on those too.
OTHER_SEEDS = dict.fromkeys(
    ["go2_adr", "go2_rough_student", "panda_lift", "panda_lift_lumps", "g1_walk", "hopper"],
    (24, 25, 26),
)

ON_THREE_SEEDS = [
    *(f"go2_{name}" for name in ["walk", "walk_base", "walk_cluster", "robust", "adr"]),
    *(f"{arm}_reach" for arm in ["ur5e", "panda", "so101"]),
    "panda_lift",
    "rover_navigate",
    "g1_walk",
]
ON_ONE_SEED = [
    "crazyflie_hover",
    *(f"go2_{name}" for name in ["adapt", "rough", "rough_student", "getup"]),
    *(f"panda_{name}" for name in ["push", "insert", "hold", "cable", "lift_lumps", "lift_depth"]),
    "panda_reach_rgb",
    "leap_spin",
    "leap_reorient",
    "g1_track",
]
GYMNASIUM = ["half_cheetah", "hopper", "ant"]
# Other people's models, each with the --task of `landfall init`.
FROM_INIT = {
    "a1.urdf": "walk",
    "aliengo.xml": "walk",
    "ur5_robot.urdf": "reach",
    "jaco_arm.xml": "reach",
}
# Policies that are trained badly on purpose: what is wrong with each, and the gate's flags.
MUST_FAIL = {
    "go2_unrandomized": ("a Go2 without randomization or latency", ["--conditions=go2_walk"]),
    "panda_lift_soft": ("a grasp on soft contacts", []),
}


class Run:
    """A finished run in `folder`/run, with what was measured on it."""

    def __init__(self, programs: Path, folder: Path, experiment: object, *flags: str) -> None:
        """Trains whatever is left to train."""
        self.programs, self.folder, self.path = programs, folder, folder / "run"
        done = self._train(experiment, flags)
        if done.returncode != 0:
            raise RuntimeError(f"{folder}: {done.stdout.decode()}")
        self.summary: Json = json.loads(done.stdout)

    def _train(
        self, experiment: object, flags: tuple[str, ...]
    ) -> subprocess.CompletedProcess[bytes]:
        self.folder.mkdir(parents=True, exist_ok=True)
        words = self.programs / "landfall", "train", experiment, *flags, "--out", self.path
        start_s = children_cpu_s()
        with (self.folder / "train.log").open("a") as log:
            program = subprocess.Popen(
                [*map(str, words), "--resume", "--json"], stdout=subprocess.PIPE, stderr=log
            )
            try:
                output, _ = program.communicate()
            finally:
                # After Ctrl-C, the program saves its run before it ends.
                program.wait()
                (self.folder / "cpu_s").write_text(str(self.cpu_s + children_cpu_s() - start_s))
        return subprocess.CompletedProcess(program.args, program.returncode, output)

    @property
    def cpu_s(self) -> float:
        """The CPU time of its training."""
        kept = self.folder / "cpu_s"
        return float(kept.read_text()) if kept.exists() else 0

    @property
    def warned(self) -> bool:
        """Whether training logged a warning, as it does of hard contacts."""
        lines = (self.folder / "train.log").read_text().splitlines()
        return any(line.startswith("warning: ") for line in lines)

    def report(self, command: str, *flags: str) -> Json:
        """Returns the report of `eval` or `gate`, which is kept with the weights' hash."""
        kept = self.folder / f"{command}-{self.summary['weights_sha256'][:12]}.json"
        if not kept.exists():
            found = landfall(self.programs, command, self.path, *flags, may_fail=command == "gate")
            if "error" in found:
                raise RuntimeError(found["error"])
            kept.write_text(json.dumps(found))
        report: Json = json.loads(kept.read_text())
        return report

    def gate(self, *flags: str) -> Json:
        """Returns the gate's report, without the sweeps, on which no check depends."""
        return self.report("gate", "--set=gate.sweep_episodes=0", *flags)


def seeds_of(experiment: str) -> tuple[int, ...]:
    """Returns the seeds that an experiment was not tuned on."""
    return OTHER_SEEDS.get(Path(experiment).stem, SEEDS)


def seeded(programs: Path, out: Path, experiment: str, *flags: str, trial: int = 0) -> Run:
    """Returns the run of a shipped experiment on one of its seeds, which the benchmarks share."""
    seed = seeds_of(experiment)[trial]
    folder = out / f"{Path(experiment).stem}-{seed}"
    return Run(programs, folder, experiment, f"--set=seed={seed}", *flags)


def verdict_of(gates: list[Json]) -> str:
    """Sums up the gate's verdicts on the runs of one experiment."""
    failed = {check["name"] for gate in gates for check in gate["checks"] if not check["passed"]}
    if not failed:
        return "passes"
    passes = sum(gate["passed"] for gate in gates)
    share = f" on {len(gates) - passes} of {len(gates)} seeds" if len(gates) > 1 else ""
    return f"fails {listed(f'`{name}`' for name in sorted(failed))}{share}"


def show_shipped(options: argparse.Namespace, is_wanted: Callable[[str], bool]) -> None:
    """Prints the gate's findings."""
    heading("experiment", "seeds", "samples", "CPU time", "success", "`harm`", "`force`", "verdict")
    for name in filter(is_wanted, ON_THREE_SEEDS + ON_ONE_SEED):
        count = min(options.seeds, 3 if name in ON_THREE_SEEDS else 1)
        runs = [seeded(options.bin, options.out, name, trial=trial) for trial in range(count)]
        gates = [run.gate() for run in runs]
        checks = [{check["name"]: check for check in gate["checks"]} for gate in gates]
        warned = any(run.warned for run in runs)
        row(
            f"`{name}`",
            listed(seeds_of(name)[:count]),
            millions(runs[0].summary["samples"]),
            duration(statistics.mean(run.cpu_s for run in runs)),
            listed((gate["evaluation"]["success_rate"] for gate in gates), ".1%"),
            listed((one["harm"]["value"] for one in checks), ".1%"),
            listed((one["force"].get("value", math.nan) for one in checks), ".1f"),
            verdict_of(gates) + ("; training warns" if warned else ""),
        )


def show_must_fail(options: argparse.Namespace, is_wanted: Callable[[str], bool]) -> None:
    """Prints what the gate finds in policies that it has to fail."""
    heading("policy", "success", "verdict")
    for name in filter(is_wanted, MUST_FAIL):
        label, flags = MUST_FAIL[name]
        experiment = f"tests/data/{name}.yaml"
        gate = seeded(options.bin, options.out, experiment).gate(*flags)
        success = gate["evaluation"]["success_rate"]
        row(f"[{label}](../{experiment})", f"{success:.1%}", verdict_of([gate]))
        if gate["passed"]:
            sys.exit(f"error: the gate passed {experiment}; mend the gate, or train it worse")


def find(name: str, folders: list[Path]) -> Path:
    """Returns the first file of that name under the folders."""
    for folder in folders:
        for file in sorted(folder.rglob(name)):
            return file.resolve()
    sys.exit(f"error: found no {name}; give its folder with --models")


def show_gymnasium(options: argparse.Namespace, is_wanted: Callable[[str], bool]) -> None:
    """Prints the returns of Gymnasium's tasks."""
    heading("task", "seeds", "samples", "CPU time", "mean return of 20 episodes")
    for name in filter(is_wanted, GYMNASIUM):
        experiment = f"gymnasium/{name}"
        flag = f"--set=robot.model={find(f'{name}.xml', options.models)}"
        trials = range(options.seeds)
        runs = [seeded(options.bin, options.out, experiment, flag, trial=i) for i in trials]
        reports = [run.report("eval", "--draws=0", "--episodes=20") for run in runs]
        row(
            f"`{experiment}`",
            listed(seeds_of(name)[: options.seeds]),
            millions(runs[0].summary["samples"]),
            duration(statistics.mean(run.cpu_s for run in runs)),
            "; ".join(f"{report['mean_return']:,.0f}" for report in reports),
        )


def show_from_init(options: argparse.Namespace, is_wanted: Callable[[str], bool]) -> None:
    """Prints what the unedited experiments of `init` reach."""
    heading("model", "`--task`", "samples", "CPU time", "success", "verdict")
    for name in filter(is_wanted, FROM_INIT):
        model = find(name, options.models)
        experiment = options.out / f"{model.stem}.yaml"
        experiment.unlink(missing_ok=True)
        flags = f"--robot={model}", f"--task={FROM_INIT[name]}", f"--out={experiment}"
        landfall(options.bin, "init", *flags)
        run = seeded(options.bin, options.out, str(experiment))
        gate = run.gate()
        cost = millions(run.summary["samples"]), duration(run.cpu_s)
        success = gate["evaluation"]["success_rate"]
        row(f"`{name}`", f"`{FROM_INIT[name]}`", *cost, f"{success:.1%}", verdict_of([gate]))


TABLES = {
    "shipped": show_shipped,
    "must_fail": show_must_fail,
    "gymnasium": show_gymnasium,
    "init": show_from_init,
}


def main() -> None:
    """Prints one table."""
    parser = parser_of(__doc__)
    parser.add_argument("names", nargs="*", default=["*"], help="patterns; by default, all")
    parser.add_argument("--table", choices=TABLES, default="shipped")
    parser.add_argument("--seeds", type=int, choices=[1, 2, 3], default=3, help="at most so many")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument(
        "--models", type=Path, action="append", default=[], help="a folder of others' models"
    )
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    TABLES[options.table](
        options, lambda name: any(fnmatch(name, pattern) for pattern in options.names)
    )


if __name__ == "__main__":
    main()
