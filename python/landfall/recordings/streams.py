"""Collects a bag's samples, chooses their clock, and joins those of several publishers."""

from array import array
from collections.abc import Sequence

import numpy as np

from landfall.recordings.episode import NS_PER_S, Series, Times

# Stamps that fall back by more, or topics whose delays differ by more, are not on one clock.
_CLOCK_SLACK_NS = NS_PER_S // 10


class Stream:
    """The samples of one signal that have the same labels, as those of one publisher do."""

    def __init__(self, topic: str, labels: Sequence[str]) -> None:
        """Starts with no samples."""
        self.topic = topic
        self.labels = labels
        self._times_ns = {"bag": array("q"), "header": array("q")}
        self._values = array("d")

    def add(self, received_ns: int, stamp_ns: int, values: Sequence[float]) -> None:
        """Appends a sample. `stamp_ns` is 0 for a message with no header."""
        self._times_ns["bag"].append(received_ns)
        self._times_ns["header"].append(stamp_ns)
        self._values.extend(values)

    def times_ns(self, clock: str) -> Times:
        """Returns the samples' times, in the order in which they were received."""
        return np.frombuffer(self._times_ns[clock], np.int64)

    def series(self, clock: str) -> Series:
        """Returns the samples, in the order in which they were received."""
        values = np.frombuffer(self._values).reshape(-1, len(self.labels))
        return Series(self.labels, self.times_ns(clock), values)


def _unusable_stamps(streams: Sequence[Stream]) -> str | None:
    for stream in streams:
        stamps = stream.times_ns("header")
        if not stamps.any():
            return f"{stream.topic!r} has no stamps"
        if 2 * len(np.unique(stamps)) < len(stamps):
            return f"most stamps of {stream.topic!r} are repeated"
        if (fall_ns := -np.diff(stamps).min(initial=0)) > _CLOCK_SLACK_NS:
            return f"the stamps of {stream.topic!r} fall back by {fall_ns / NS_PER_S:.3f} s"
    return None


def _differing_clocks(streams: Sequence[Stream]) -> str | None:
    # Delays are compared at the same moments, since a simulator's clock drifts from the bag's.
    longest = max(streams, key=lambda stream: len(stream.times_ns("bag")))
    received = longest.times_ns("bag")
    delays_ns = received - longest.times_ns("header")
    for stream in streams:
        own_ns = stream.times_ns("bag") - stream.times_ns("header")
        apart_ns = abs(np.median(own_ns - np.interp(stream.times_ns("bag"), received, delays_ns)))
        if apart_ns > _CLOCK_SLACK_NS:
            topics = f"{stream.topic!r} and {longest.topic!r}"
            return f"the stamps of {topics} are {apart_ns / NS_PER_S:.3f} s apart"
    return None


def choose_clock(streams: Sequence[Stream], stated: str | None, warnings: list[str]) -> str:
    """Returns one clock for all topics, because two clocks would be mistaken for latency."""
    if stated == "bag":
        return stated
    problem = _unusable_stamps(streams)
    if problem and stated:
        raise ValueError(f"--clock is 'header', but {problem}; use --clock bag")
    problem = problem or _differing_clocks(streams)
    if problem and not stated:
        warnings.append(f"{problem}, so all times are those at which the bag received the messages")
        return "bag"
    if problem:
        warnings.append(problem)
    return "header"


def _column(label: str, parts: Sequence[Series], skips_nan: bool) -> Series:
    having = [part for part in parts if label in part.labels]
    times_ns = np.concatenate([part.times_ns for part in having])
    values = np.concatenate([part.values[:, part.labels.index(label)] for part in having])
    order = np.argsort(times_ns, kind="stable")
    if skips_nan:
        order = order[np.isfinite(values[order])]
    return Series([label], times_ns[order], values[order, None])


def joined(parts: Sequence[Series], is_command: bool) -> Series | None:
    """Returns one series for all labels that have a number, or None if none has.

    A command gets a sample whenever any part has one, and NaN leaves its last value in force.
    A measurement gets the times of the part with the most values, and the other parts are held.
    """
    labels = sorted(
        {
            label
            for part in parts
            for label, values in zip(part.labels, part.values.T, strict=True)
            if np.isfinite(values).any()
        }
    )
    if not labels:
        return None
    leaders = parts
    if not is_command:
        largest = max(parts, key=lambda part: np.isfinite(part.values).sum())
        leaders = [part for part in parts if set(part.labels) >= set(largest.labels)]
    times_ns = np.unique(np.concatenate([part.times_ns for part in leaders]))
    values = np.empty((len(times_ns), len(labels)))
    for index, label in enumerate(labels):
        values[:, index] = _column(label, parts, is_command).held(times_ns)[:, 0]
    return Series(labels, times_ns, values)
