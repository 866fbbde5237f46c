"""Runs stand-in robots in processes of their own, and landfall-drive against them."""

import functools
import json
import multiprocessing
import os
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

BIN = Path(os.environ["LANDFALL_BIN"]).resolve()
RUNS = BIN.parent / "drivers"
STOP_WITHIN_S = 0.1

if [name for _, name in socket.if_nameindex() if name not in {"lo", "sit0", "tunl0"}]:
    raise SystemExit(
        "these tests could command a real robot; run them by tests/drivers/isolated.sh"
    )


def landfall(*words):
    """Runs a command, and returns its JSON output."""
    done = subprocess.run([BIN / "landfall", *words, "--json"], capture_output=True, check=False)
    if done.returncode != 0:
        raise AssertionError(done.stderr.decode() + done.stdout.decode()[:2000])
    return json.loads(done.stdout)


@functools.cache
def export_of(config, *flags):
    """Trains a shipped experiment, unless an earlier run of the tests has, and exports it."""
    run = RUNS / config
    if not (RUNS / f"{config}.trained").exists():
        landfall("train", config, "--out", run, "--resume", *flags)
        (RUNS / f"{config}.trained").touch()
    landfall("export", run, "--out", RUNS / f"{config}_export")
    return RUNS / f"{config}_export"


def _serve(make, settings, pipe):
    # The makers' SDKs chatter.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    robot = make(**settings)
    # A real robot does not wait for the processor, so the stand-in should not either.
    if os.geteuid() == 0:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(10))
    pipe.send(None)
    due_s = time.monotonic()
    while True:
        if pipe.poll():
            changes, name = pipe.recv()
            vars(robot).update(changes)
            pipe.send(getattr(robot, name) if name else time.monotonic())
        robot.cycle()
        due_s = max(due_s + robot.period_s, time.monotonic() + robot.period_s / 10)
        time.sleep(max(0, due_s - time.monotonic()))


class StandIn:
    """A robot's process. The robot has `period_s` and `cycle`, and attributes to set and get."""

    def __init__(self, make, **settings):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(make, settings, theirs), daemon=True)
        self._process.start()
        theirs.close()
        self._pipe.recv()

    def set(self, **changes):
        """Returns the time of the change."""
        self._pipe.send((changes, None))
        return self._pipe.recv()

    def get(self, name):
        self._pipe.send(({}, name))
        return self._pipe.recv()

    def end(self):
        self._process.kill()
        self._process.join()


class Drive(subprocess.Popen):
    def __init__(self, source, driver, options, log, *flags):
        self.log = log
        words = [f"--option={key}={value}" for key, value in options.items() if value is not None]
        command = [BIN / "landfall-drive", source, "--robot", driver, "--log", log, "--json"]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        super().__init__([*command, *words, *flags], text=True, **pipes)

    def await_state(self, state):
        """Waits until the log has a row in this state."""
        while not (self.log.exists() and f",{state}," in self.log.read_text()):
            if self.poll() is not None:
                raise AssertionError(f"the drive ended before it was {state}: {self.communicate()}")
            time.sleep(0.1)

    def summary(self):
        return json.loads(self.communicate(timeout=120)[0])

    def guard_pid(self):
        tasks = Path(f"/proc/{self.pid}/task")
        return int("".join(path.read_text() for path in tasks.glob("*/children")))


class DriverTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def stand_in(self, make, **settings):
        robot = StandIn(make, **settings)
        self.addCleanup(robot.end)
        return robot

    def start(self, source, driver, options, *flags):
        log = self.folder / f"{len(list(self.folder.glob('*.csv')))}.csv"
        drive = Drive(source, driver, options, log, *flags)
        self.addCleanup(drive.communicate)
        self.addCleanup(drive.kill)
        return drive

    def assert_ends(self, drive, ending, words="."):
        summary = drive.summary()
        self.assertEqual(summary.get("ending"), ending, summary)
        self.assertRegex(summary["message"], words)
        self.assertEqual(drive.returncode, ending not in {"finished", "interrupted"})
        return summary

    def assert_refused(self, drive, words):
        self.assertRegex(drive.summary().get("error", "not refused"), words)
        self.assertEqual(drive.returncode, 2)

    def assert_in_time(self, cause_s, stop_s):
        print(f"stopped after {1000 * (stop_s - cause_s):.0f} ms", end=" ", flush=True)
        self.assertLess(stop_s - cause_s, STOP_WITHIN_S)
