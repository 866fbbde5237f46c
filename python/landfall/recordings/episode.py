"""A recording in SI units, between its reader and the log."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from landfall.recordings.options import check_joints

Times: TypeAlias = NDArray[np.int64]
Values: TypeAlias = NDArray[np.float64]

NS_PER_S = 10**9
JOINT_SIGNALS = ("joint_pos", "joint_vel", "joint_torque", "target")


@dataclass(frozen=True)
class Series:
    """The samples of one signal.

    Attributes:
        labels: The joints' names, or the elements' indices.
        times_ns: The rising times of the samples.
        values: A row for each time and a column for each label. NaN marks a missing value.
    """

    labels: Sequence[str]
    times_ns: Times
    values: Values

    def held(self, times_ns: Times) -> Values:
        """Returns the latest sample at each time, or NaN before the first."""
        rows = np.searchsorted(self.times_ns, times_ns, side="right") - 1
        return np.where((rows >= 0)[:, None], self.values[rows], np.nan)

    def exactly_at(self, times_ns: Times) -> Values:
        """Returns the sample at each time, or NaN where there is none."""
        rows = np.searchsorted(self.times_ns, times_ns, side="right") - 1
        return np.where((self.times_ns[rows] == times_ns)[:, None], self.values[rows], np.nan)


@dataclass(frozen=True)
class Episode:
    """One trial. `signals` always has `joint_pos` and `target`. A bag has no `number`."""

    number: int | None
    signals: Mapping[str, Series]

    def renamed(self, names: Mapping[str, str]) -> "Episode":
        """Returns the episode with new names for some of its joints."""
        check_joints("--rename", names, self.signals["joint_pos"].labels)
        signals = {
            signal: replace(series, labels=[names.get(one, one) for one in series.labels])
            for signal, series in self.signals.items()
            if signal in JOINT_SIGNALS
        }
        return Episode(self.number, {**self.signals, **signals})
