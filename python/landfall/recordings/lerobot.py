"""Reads a LeRobot data set, one episode at a time."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from landfall.recordings.episode import Episode, Series, Times, Values
from landfall.recordings.options import LeRobotOptions, check_joints, listed
from landfall.recordings.servo_units import joint_units, read_json_object

_VERSIONS = ("v2.0", "v2.1", "v3.0")
_STATE = "observation.state"
_ACTION = "action"
_ROWS_AT_ONCE = 4096
_LONGEST_S = 1e9


def _names(info: Mapping[str, Any], feature: str) -> list[str]:
    features = info.get("features")
    entry = features.get(feature) if isinstance(features, dict) else None
    names = entry.get("names") if isinstance(entry, dict) else None
    if isinstance(names, dict) and len(names) == 1:  # as in {"motors": [...]}
        (names,) = names.values()
    are_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
    if not (names and are_text and len(set(names)) == len(names)):
        raise ValueError(
            f"meta/info.json has {names!r} as the names of the feature {feature!r}; "
            "they must be a list of the joints' names, each once"
        )
    return list(names)


def _joint_indices(names: Sequence[str], feature: str, warnings: list[str]) -> dict[str, int]:
    # Where names say what they are, those that are not positions are left out, such as `x.vel`.
    positions = [name for name in names if name.endswith(".pos")] or names
    if others := [name for name in names if name not in positions]:
        warnings.append(f"{listed(others)} of {feature!r} are not positions, and are left out")
    return {name.removesuffix(".pos"): names.index(name) for name in positions}


def _matrix(batch: pa.RecordBatch, feature: str, width: int) -> Values:
    column = batch.column(feature)
    if not pa.types.is_primitive(column.type):  # LeRobot stores a single value with no list.
        lengths = pc.list_value_length(column).unique().to_pylist()
        column = column.flatten()
    else:
        lengths = [1]
    if lengths != [width]:
        raise ValueError(
            f"the rows of {feature!r} have {listed(lengths)} values, "
            f"but meta/info.json calls for {width}"
        )
    return np.asarray(column.cast(pa.float64()), np.float64).reshape(-1, width)


def _runs(folder: Path, widths: Mapping[str, int]) -> Iterator[tuple[int, Values]]:
    """Yields runs of rows from one episode, with the features of `widths` side by side."""
    # v2 has a file for each episode and v3 for many, but both number their files in order.
    for path in sorted(folder.glob("data/*/[!.]*.parquet"), key=lambda p: (len(str(p)), p)):
        try:
            with pq.ParquetFile(path) as file:
                columns = ["episode_index", *widths]
                if missing := [name for name in columns if name not in file.schema_arrow.names]:
                    raise ValueError(f"it lacks {listed(missing)}, and needs {listed(columns)}")
                for batch in file.iter_batches(_ROWS_AT_ONCE, columns=columns, use_threads=False):
                    numbers = _matrix(batch, "episode_index", 1)[:, 0]
                    rows = np.hstack([_matrix(batch, *feature) for feature in widths.items()])
                    starts = [0, *(np.flatnonzero(np.diff(numbers)) + 1), len(rows)]
                    for first, end in itertools.pairwise(starts):
                        yield int(numbers[first]), rows[first:end]
        except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
            raise ValueError(f"{path.relative_to(folder)}: {error}") from error


def _times_ns(number: int, times_s: Values) -> Times:
    # The timestamps are float32, so their digits beyond a microsecond are noise.
    times_us = np.round(times_s * 1e6)
    is_sound = (np.abs(times_s) < _LONGEST_S) & (np.diff(times_us, prepend=-np.inf) > 0)
    if not is_sound.all():
        row = is_sound.argmin()
        raise ValueError(
            f"row {row} of episode {number} has the timestamp {times_s[row]:g}; "
            "timestamps must rise, in seconds from the episode's start"
        )
    return times_us.astype(np.int64) * 1000


def read_data_set(
    folder: Path,
    options: LeRobotOptions,
    joints: Sequence[str],
    sources: dict[str, str],
    warnings: list[str],
) -> Iterator[Episode]:
    """Yields at least one episode, and notes each joint's unit in `sources`."""
    info = read_json_object(folder / "meta" / "info.json")
    if (version := info.get("codebase_version")) not in _VERSIONS:
        raise ValueError(
            f"meta/info.json has the codebase_version {version!r}; "
            f"it must be one of {listed(_VERSIONS)}"
        )
    names = {feature: _names(info, feature) for feature in (_STATE, _ACTION)}
    state, action = (_joint_indices(names[feature], feature, warnings) for feature in names)
    check_joints("--joints", joints, list(state))
    kept = [joint for joint in state if not joints or joint in joints]
    driven = [joint for joint in kept if joint in action]
    if not driven:
        raise ValueError(
            f"the actions are {listed(action)}, but must be positions of any of {listed(kept)}"
        )
    if idle := [joint for joint in kept if joint not in action]:
        warnings.append(f"there is no action for {listed(idle)}")
    units = dict(zip(kept, joint_units(kept, list(state), options), strict=True))
    sources.update({joint: unit.name for joint, unit in units.items()})

    widths = {"timestamp": 1, **{feature: len(names[feature]) for feature in names}}
    seen = set()
    for number, runs in itertools.groupby(_runs(folder, widths), key=lambda run: run[0]):
        if number in seen:
            raise ValueError(f"episode {number} appears twice in data/; its rows must be together")
        seen.add(number)
        rows = np.vstack([run for _, run in runs])
        times_s, states, actions = np.hsplit(rows, [1, 1 + widths[_STATE]])
        times_ns = _times_ns(number, times_s[:, 0])
        positions = [units[joint].positions(states[:, state[joint]]) for joint in kept]
        targets = [units[joint].targets(actions[:, action[joint]]) for joint in driven]
        signals = {
            "joint_pos": Series(kept, times_ns, np.column_stack(positions)),
            "target": Series(driven, times_ns, np.column_stack(targets)),
        }
        yield Episode(number, signals)
    if not seen:
        raise ValueError("there are no rows in data/*/*.parquet; download the folder data/ too")
    if (total := info.get("total_episodes", len(seen))) != len(seen):
        warnings.append(f"meta/info.json counts {total!r} episodes, but data/ has {len(seen)}")
