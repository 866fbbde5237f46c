"""A client of `landfall-learner`."""

import collections
import json
import os
import time
from collections.abc import Iterator
from typing import Any, TypeAlias

from landfall import _core
from landfall._arguments import Overrides, PathLike, assignments
from landfall.runs import Run, load_run

Summary: TypeAlias = dict[str, Any]

# How long `follow` waits for a learner that restarts, as `landfall watch` does.
_RESTART_S = 600


class Client:
    """Submits and follows experiments. A summary has the fields of `landfall status --json`.

    A call raises ValueError for bad input or an unknown id, PermissionError for a refused token,
    and ConnectionError if the learner does not answer within `timeout_s`.
    """

    def __init__(
        self,
        learner: str | None = None,
        *,
        credentials: PathLike | None = None,
        insecure: bool = False,
        timeout_s: float = 5,
    ) -> None:
        """Reads the credentials, and does not connect yet.

        Args:
            learner: `HOST:PORT`. By default, LANDFALL_LEARNER, or else 127.0.0.1:7447.
            credentials: A folder from `landfall credentials`. By default, LANDFALL_CREDENTIALS.
            insecure: Allows an unencrypted connection to another machine.
            timeout_s: How long to keep trying a learner that does not answer.
        """
        address = learner or os.environ.get("LANDFALL_LEARNER") or "127.0.0.1:7447"
        folder = os.fspath(credentials or os.environ.get("LANDFALL_CREDENTIALS", ""))
        self._client = _core.Client.open(address, folder, insecure, timeout_s)

    def submit(
        self,
        experiment: PathLike,
        *,
        overrides: Overrides = (),
        warm_start: PathLike = "",
        request_id: str = "",
    ) -> str:
        """Queues an experiment with its model's files, and returns its id.

        Repeating a call with the same `request_id` queues no duplicate.
        """
        path, changes = os.fspath(experiment), assignments(overrides)
        return self._client.submit(path, changes, os.fspath(warm_start), request_id)

    def experiments(self) -> list[Summary]:
        """Returns all experiments, in order of submission."""
        return list(json.loads(self._client.list())["experiments"])

    def status(self, experiment_id: str | int) -> Summary:
        """Returns an experiment's summary."""
        return dict(json.loads(self._client.status(str(experiment_id))))

    def follow(self, experiment_id: str | int, interval_s: float = 1) -> Iterator[Summary]:
        """Yields the summary at intervals, up to and including the one with which it ends."""
        summary = self.status(experiment_id)
        yield summary
        answered = time.monotonic()
        while summary["state"] in {"queued", "running"}:
            time.sleep(interval_s)
            try:
                summary = self.status(experiment_id)
            except ConnectionError:
                if time.monotonic() - answered > _RESTART_S:
                    raise
                continue
            yield summary
            answered = time.monotonic()

    def wait(self, experiment_id: str | int) -> Summary:
        """Returns the summary with which an experiment ends, whatever its `state`."""
        return collections.deque(self.follow(experiment_id), maxlen=1)[0]

    def stop(self, experiment_id: str | int) -> Summary:
        """Stops an experiment, which keeps its last checkpoint."""
        return dict(json.loads(self._client.stop(str(experiment_id))))

    def fetch(self, experiment_id: str | int, folder: PathLike) -> Run:
        """Downloads the run, as of its last checkpoint, into a new or empty folder."""
        self._client.fetch(str(experiment_id), os.fspath(folder))
        return load_run(folder)
