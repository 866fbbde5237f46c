"""Finds the new checkpoints of a run that is training."""

import abc
import contextlib
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

import landfall
from landfall import _core


class Checkpoints(abc.ABC):
    """A run that may get new checkpoints.

    Attributes:
        folder: Where the newest one that `poll` has found can be loaded from.
    """

    folder: str
    interval_s: float

    @abc.abstractmethod
    def poll(self) -> bool:
        """Returns whether `folder` has another checkpoint than at the last call."""

    @contextlib.contextmanager
    def followed(
        self, options: _core.SourceOptions, offer: Callable[[_core.Source], None]
    ) -> Iterator[None]:
        """Loads each new checkpoint on a thread of its own, and passes it to `offer`."""
        ended = threading.Event()

        def follow() -> None:
            last_problem = ""
            while not ended.wait(self.interval_s):
                try:
                    if self.poll():
                        options.path = self.folder
                        offer(_core.Source.load(options))
                except (ValueError, OSError, RuntimeError) as problem:
                    if str(problem) != last_problem:
                        print(f"warning: no newer checkpoint: {problem}", file=sys.stderr)
                    last_problem = str(problem)

        thread = threading.Thread(target=follow)
        thread.start()
        try:
            yield
        finally:
            ended.set()
            thread.join()


class LocalRun(Checkpoints):
    """A run's folder on this machine."""

    interval_s = 1

    def __init__(self, folder: str) -> None:
        """Notes the checkpoint that the folder has now."""
        self.folder = folder
        self._written_ns = self._last_write_ns()

    def _last_write_ns(self) -> int:
        # A run writes this file just after each checkpoint.
        policy = Path(self.folder, "policy.bin")
        return policy.stat().st_mtime_ns if policy.is_file() else 0

    def poll(self) -> bool:
        """Returns whether the run has written a checkpoint since the last call."""
        before, self._written_ns = self._written_ns, self._last_write_ns()
        return self._written_ns != before


class LearnerRun(Checkpoints):
    """An experiment on a learner, which is downloaded into a temporary folder."""

    # A learner writes a checkpoint this often by default.
    interval_s = 15

    def __init__(self, client: landfall.Client, experiment_id: str) -> None:
        """Downloads the run as it is now."""
        self._client = client
        self._id = experiment_id
        self._downloads = tempfile.TemporaryDirectory(prefix="landfall-view-")
        self._run = self._download()

    def _download(self) -> landfall.Run:
        folder = tempfile.mkdtemp(dir=self._downloads.name)
        try:
            run = self._client.fetch(self._id, folder)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        self.folder = folder
        return run

    def poll(self) -> bool:
        """Downloads the run again if it has trained since the last download."""
        before = self._run
        if self._client.status(self._id)["samples"] == before.summary["samples"]:
            return False
        self._run = self._download()
        shutil.rmtree(before.folder)
        return bool(self._run.summary["samples"] != before.summary["samples"])

    def close(self) -> None:
        """Removes the download."""
        self._downloads.cleanup()
