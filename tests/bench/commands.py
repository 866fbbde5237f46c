"""Runs the built programs for the benchmarks."""

import argparse
import json
import resource
import subprocess
from pathlib import Path
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]


def parser_of(description: str | None, *, with_runs: bool = False) -> argparse.ArgumentParser:
    """Returns a parser of the flags that the benchmarks share."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--bin", type=Path, default=Path("build/bin"), help="the built programs")
    if with_runs:
        parser.add_argument("--runs", type=Path, required=True, help="the --out of recipes.py")
    return parser


def output_of(*words: object, may_fail: bool = False) -> Json:
    """Returns the JSON that a command prints. With `may_fail`, a failed verdict is no error."""
    command = [str(word) for word in words]
    done = subprocess.run(command, stdout=subprocess.PIPE, check=False)
    if not (may_fail and done.returncode == 1):
        done.check_returncode()
    result: Json = json.loads(done.stdout)
    return result


def landfall(folder: Path, *words: object, may_fail: bool = False) -> Json:
    """Runs one of landfall's commands."""
    return output_of(folder / "landfall", *words, "--json", may_fail=may_fail)


def drive(folder: Path, source: Path, log: Path, *flags: str, **options: object) -> Json:
    """Runs an export or a trajectory on the simulated robot, in lockstep."""
    words = [f"--option={key}={value}" for key, value in {"clock": "lockstep", **options}.items()]
    return output_of(
        folder / "landfall-drive",
        source,
        "--robot=sim",
        "--log",
        log,
        *flags,
        *words,
        "--json",
        may_fail=True,
    )


def children_cpu_s() -> float:
    """Returns the CPU time of all the programs that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write(path: Path, experiment: Json) -> Path:
    """Writes an experiment, as JSON is YAML too."""
    path.write_text(json.dumps(experiment))
    return path
