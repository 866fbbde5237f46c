"""What the peers share: their command line, their clock and the JSON object that they print."""

import argparse
import dataclasses
import importlib.metadata
import json
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import yaml

# Part of a resolved experiment. PyYAML reads 1e-04 as text, so numbers go through float().
Config: TypeAlias = dict[str, Any]


@dataclasses.dataclass
class Job:
    """The experiment whose model, networks and batch a peer takes, and the time of each update."""

    experiment: Config
    folder: Path
    variant: str
    updates: int
    warmup: int
    threads: int
    ends: list[float] = dataclasses.field(default_factory=list)

    @property
    def envs(self) -> int:
        """How many environments there are."""
        return int(float(self.experiment["rollout"]["envs"]))

    @property
    def steps(self) -> int:
        """Of each environment in an update."""
        return int(self.experiment["rollout"]["steps"])

    @property
    def ppo(self) -> dict[str, float]:
        """The experiment's settings under that key."""
        settings = self.experiment["ppo"].items()
        return {key: float(value) for key, value in settings if key != "precision"}

    def note_update(self) -> None:
        """To be called as each update ends."""
        self.ends.append(time.perf_counter())


def serve(train: Callable[[Job], None], variants: list[str], packages: list[str]) -> None:
    """Runs `train`, and prints its control steps a second with the versions of `packages`."""
    parser = argparse.ArgumentParser()
    parser.add_argument("experiment", type=Path, help="a run's experiment.yaml")
    parser.add_argument("--variant", choices=variants, default=variants[0])
    parser.add_argument("--updates", type=int, default=12, help="with the warm-up")
    parser.add_argument("--warmup", type=int, default=2, help="first updates that are not timed")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    options = vars(parser.parse_args())
    if not 0 < options["warmup"] < options["updates"]:
        parser.error("--warmup must be at least 1 and less than --updates")
    file = options.pop("experiment")
    job = Job(yaml.safe_load(file.read_text()), file.parent, **options)
    train(job)
    timed = job.ends[job.warmup - 1 :]
    result = {
        "samples_per_second": (len(timed) - 1) * job.envs * job.steps / (timed[-1] - timed[0]),
        "versions": {name: importlib.metadata.version(name) for name in packages},
    }
    print(json.dumps(result))
