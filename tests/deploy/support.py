"""What the tests of the deployment files share: commands, waiting, and the job that they run."""

import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEPLOY = ROOT / "deploy"
BIN = Path(os.environ["LANDFALL_BIN"])
CACHE = Path(os.environ["LANDFALL_CACHE"])

# The Go2 with short episodes and small networks, and with no end until the test gives it one.
# One minibatch is large enough for several partitions, which replicas need.
EXPERIMENT = """\
extends: go2_walk
budget: {samples: 1e12}
episode: {length_s: 1}
network: {actor: [32], critic: [32]}
ppo: {minibatches: 1}
rollout: {envs: 64, shard_envs: 8}
"""


def run(*command, **options):
    """Returns what a command prints, and fails with that if it fails."""
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, check=False, **options)
    if done.returncode != 0:
        output = (done.stdout + done.stderr)[-6000:]
        raise AssertionError(f"{shlex.join(words)} gave {done.returncode}:\n{output}")
    return done.stdout


def eventually(what, probe, seconds=180):
    """Returns the first true value of `probe`, which may fail until then."""
    print("waiting for", what, flush=True)
    deadline = time.monotonic() + seconds
    while True:
        try:
            if last := probe():
                return last
        except (AssertionError, OSError) as error:
            last = error
        if time.monotonic() > deadline:
            raise AssertionError(f"no {what} after {seconds} s: {last}")
        time.sleep(1)


def panel_queries():
    """Yields the query of every dashboard panel, with Grafana's variables filled in."""
    for file in sorted((DEPLOY / "grafana/dashboards").glob("*.json")):
        for panel in json.loads(file.read_text())["panels"]:
            for target in panel["targets"]:
                yield target["expr"].replace("$run", ".*").replace("$__rate_interval", "20s")


class StackTest(unittest.TestCase):
    """A test of a running stack.

    `remote` is the command that reaches its learner. `prometheus` is the URL of its Prometheus,
    as seen by a command that is prefixed with `inside`.
    """

    remote: list
    inside: list
    prometheus: str

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="landfall-")))
        self.folder.chmod(0o755)
        (self.folder / "experiment.yaml").write_text(EXPERIMENT)

    def start(self, name, *command, **options):
        """Starts a server that lasts as long as the test, with its log in the cache."""
        log = CACHE / "logs" / f"{name}.log"
        log.parent.mkdir(exist_ok=True)
        with log.open("w") as file:
            words = [str(word) for word in command]
            process = subprocess.Popen(words, stdout=file, stderr=file, process_group=0, **options)
        self.addCleanup(process.wait)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def landfall(self, *words):
        return json.loads(run(*self.remote, *words, "--json"))

    def query(self, expression):
        command = ["promtool", "query", "instant", "-o", "json", self.prometheus, expression]
        answer = json.loads(run(*self.inside, *command))
        return [series["value"][1] for series in answer if series["value"][1] != "NaN"]

    def await_replicas(self, count):
        connected = f"landfall_fleet_replicas == {count}"
        eventually(f"{count} replicas", lambda: self.query(connected))
        eventually("a shared update", lambda: self.query("landfall_run_learners > 1"))

    def await_workers(self, count):
        def all_at_work():
            workers = self.landfall("workers")["workers"]
            return len(workers) == count and all(worker["samples"] > 0 for worker in workers)

        eventually(f"{count} workers at work", all_at_work)

    def await_progress(self):
        before = eventually("a status", lambda: self.landfall("status", "1"))["samples"]
        eventually("progress", lambda: self.landfall("status", "1")["samples"] > before)

    def finish_and_compare_with_a_local_run(self):
        budget = f"budget.samples={self.landfall('stop', '1')['samples'] + 10_000}"
        self.landfall("resume", "1", "--set", budget)
        self.landfall("watch", "1")
        fetched = self.landfall("fetch", "1", "--out", self.folder / "fetched")
        self.assertEqual(fetched["state"], "succeeded")
        self.assertEqual(len(self.landfall("list")["experiments"]), 1)
        train = ["train", self.folder / "experiment.yaml", "--out", self.folder / "local"]
        local = json.loads(run(BIN / "landfall", *train, "--set", budget, "--json"))
        judged = json.loads(run(BIN / "landfall", "eval", self.folder / "fetched", "--json"))
        print(fetched["samples"], "samples:", fetched["weights_sha256"], local["weights_sha256"])
        self.assertEqual(fetched["weights_sha256"], local["weights_sha256"])
        self.assertEqual(judged["weights_sha256"], local["weights_sha256"])
