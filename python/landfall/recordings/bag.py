"""Reads a ROS 1 or ROS 2 bag as one episode."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeAlias

from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from landfall.recordings.episode import JOINT_SIGNALS, NS_PER_S, Episode, Series
from landfall.recordings.messages import Message, readings
from landfall.recordings.options import BagOptions, check_joints, listed
from landfall.recordings.streams import Stream, choose_clock, joined
from landfall.recordings.topics import ARRAY, choose_topics

# The streams of each signal, by their labels.
_Streams: TypeAlias = dict[str, dict[tuple[str, ...], Stream]]

_SIGNALS = (*JOINT_SIGNALS, "base_quat", "base_ang_vel", "command")


@contextlib.contextmanager
def _damage_reported() -> Iterator[None]:
    try:
        yield
    except PermissionError:
        raise
    except Exception as error:  # rosbags passes on the errors of SQLite and of its decompressors.
        raise ValueError(
            f"the bag cannot be read ({error}); if its recording was cut short, repair it with "
            "`rosbag reindex`, `ros2 bag reindex` or `mcap recover`"
        ) from error


@contextlib.contextmanager
def _place_reported(topic: str, at_ns: int) -> Iterator[None]:
    try:
        yield
    except (ValueError, OverflowError, AttributeError, TypeError, IndexError) as error:
        # A bag defines its own types, so one with a standard name may have any fields.
        problem = f"its type lacks a standard field, or has it in another form ({error})"
        if isinstance(error, OverflowError):
            problem = "its time is out of range, so the bag is damaged"
        elif isinstance(error, ValueError):
            problem = str(error)
        raise ValueError(f"{topic!r} at {at_ns / NS_PER_S:.3f} s: {problem}") from error


def _messages(reader: AnyReader, topics: Mapping[str, str]) -> Iterator[tuple[str, int, Message]]:
    roles = {topic: role for role, topic in topics.items()}
    connections = [one for one in reader.connections if one.topic in roles]
    for one in connections:
        if one.msgtype not in reader.typestore.fielddefs:
            raise ValueError(
                f"the bag does not define {one.msgtype}, the type of {one.topic!r}; "
                "rewrite it as MCAP with `ros2 bag convert`, or choose another topic"
            )
    with _damage_reported():
        for one, received_ns, data in reader.messages(connections):
            yield roles[one.topic], received_ns, reader.deserialize(data, one.msgtype)


def _collect(
    reader: AnyReader, topics: Mapping[str, str], options: BagOptions, joints: Sequence[str]
) -> tuple[_Streams, list[str]]:
    """Returns the samples of the wanted joints, and the names of all measured joints."""
    streams: _Streams = defaultdict(dict)
    measured: set[str] = set()
    for role, received_ns, message in _messages(reader, topics):
        with _place_reported(topics[role], received_ns - reader.start_time):
            stamp = message.header.stamp if hasattr(message, "header") else None
            stamp_ns = stamp.sec * NS_PER_S + stamp.nanosec if stamp else 0
            for signal, names, values in readings(role, message, options):
                by_name = dict(zip(names, values, strict=True))
                if len(by_name) < len(names):
                    raise ValueError(f"the joints are {listed(names)}; each may appear only once")
                if signal == "joint_pos":
                    measured.update(names)
                is_chosen = joints and signal in JOINT_SIGNALS
                labels = tuple(sorted(by_name.keys() & joints if is_chosen else by_name))
                if not labels:
                    continue
                if labels not in streams[signal]:
                    streams[signal][labels] = Stream(topics[role], labels)
                streams[signal][labels].add(received_ns, stamp_ns, [by_name[one] for one in labels])
    return streams, sorted(measured)


def _check_signals(
    signals: Mapping[str, Series], topics: Mapping[str, str], field: str, warnings: list[str]
) -> None:
    if "joint_pos" not in signals:
        raise ValueError(f"{topics['joint_states']!r} has no positions, which a log needs")
    measured = signals["joint_pos"].labels
    commanded = signals["target"].labels if "target" in signals else ()
    if not set(measured) & set(commanded):
        raise ValueError(
            f"{topics['targets']!r} has a {field} for {listed(commanded)} of the joints, but must "
            f"have one for any of {listed(measured)}; see --targets and --target-field"
        )
    if idle := [joint for joint in measured if joint not in commanded]:
        warnings.append(f"{topics['targets']!r} has no target for {listed(idle)}")
    warnings.extend(
        f"{topics['imu']!r} marks its {quantity} as absent, so there is no {signal}"
        for signal, quantity in (("base_quat", "orientation"), ("base_ang_vel", "angular velocity"))
        if "imu" in topics and signal not in signals
    )


def read_bag(
    path: Path,
    options: BagOptions,
    joints: Sequence[str],
    sources: dict[str, str],
    warnings: list[str],
) -> Episode:
    """Returns the bag's signals, and notes its topics and its clock in `sources`."""
    with contextlib.ExitStack() as stack:
        with _damage_reported():
            # Older SQLite bags do not define their types, and the standard ones have not changed.
            standard = get_typestore(Stores.ROS2_HUMBLE)
            reader = stack.enter_context(AnyReader([path], default_typestore=standard))
        kinds = {one.topic: one.msgtype for one in reader.connections if one.msgcount}
        topics = choose_topics(kinds, options)
        if options.target_joints and kinds[topics["targets"]] != ARRAY:
            raise ValueError(
                f"--target-joints is only for a Float64MultiArray, and {topics['targets']!r} "
                "names its own joints"
            )
        streams, measured = _collect(reader, topics, options, joints)
    check_joints("--joints", joints, measured)
    check_joints("--target-joints", options.target_joints, measured)
    every = [stream for by_labels in streams.values() for stream in by_labels.values()]
    clock = choose_clock(every, options.clock, warnings) if every else "bag"
    signals = {}
    for signal in _SIGNALS:
        parts = [stream.series(clock) for stream in streams[signal].values()]
        if series := joined(parts, is_command=signal in ("target", "command")):
            signals[signal] = series
    if len(streams["joint_pos"]) > 1:
        warnings.append(
            f"the messages of {topics['joint_states']!r} have different joints, so a joint keeps "
            "its last value in the rows of the others"
        )
    _check_signals(signals, topics, options.target_field, warnings)
    sources.update(topics, clock=clock)
    return Episode(None, signals)
