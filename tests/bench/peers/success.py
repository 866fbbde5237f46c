"""The success rate of walking, counted as Landfall's curriculum counts it."""

import heapq
from collections import deque

import numpy as np
from go2_physics import Array
from harness import Config


class SuccessRate:
    """Of the last episodes in the order of their starts. Each environment's first is left out.

    Attributes:
        reached: Whether a full window has been above the curriculum's threshold.
    """

    def __init__(self, experiment: Config, envs: int) -> None:
        """Takes the limits and the window from a resolved experiment."""
        success, curriculum = experiment["success"], experiment["curriculum"]
        names = "velocity_error_m_s", "yaw_rate_error_rad_s"
        self._limits = np.array([float(success[name]["below"]) for name in names])
        self._threshold = float(curriculum["promote_above"])
        self._size = int(curriculum["window_episodes"])
        self._window: deque[bool] = deque(maxlen=self._size)
        self._waiting: list[tuple[int, int, bool]] = []
        self._error_sums = np.zeros((envs, len(names)))
        self._starts = np.zeros(envs, dtype=np.int64)
        self._step = 0
        self.reached = False

    def add_step(self, errors: Array, failed: Array, done: Array) -> None:
        """Takes each environment's planar and yaw-rate error, (envs, 2), and how its step ended."""
        self._step += 1
        self._error_sums += errors
        for env in np.flatnonzero(done).tolist():
            start = int(self._starts[env])
            kept = (self._error_sums[env] < self._limits * (self._step - start)).all()
            if start > 0:
                heapq.heappush(self._waiting, (start, env, bool(kept and not failed[env])))
            self._error_sums[env], self._starts[env] = 0, self._step
        while self._waiting and self._waiting[0][0] < self._starts.min():
            self._window.append(heapq.heappop(self._waiting)[2])
            if len(self._window) == self._size and sum(self._window) > self._threshold * self._size:
                self.reached = True
