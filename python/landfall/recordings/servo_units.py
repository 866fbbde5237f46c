"""Turns LeRobot's joint units into the angles that Landfall's serial drivers report."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from landfall.recordings.episode import Values
from landfall.recordings.options import OTHER_JOINTS, UNITS, LeRobotOptions, check_joints, listed

_COUNTS_PER_TURN = 4096
_MOST_COUNTS = 2**31
_RAD_PER_COUNT = math.tau / _COUNTS_PER_TURN
# LeRobot takes the highest count, and not the number of counts, for a turn.
_COUNTS_PER_DEGREE = (_COUNTS_PER_TURN - 1) / 360
# What these units read at the two ends of the calibrated range.
_ENDS = {"normalized": (-100.0, 100.0), "percent": (0.0, 100.0)}
_ROUNDING = 0.01


@dataclass(frozen=True)
class JointUnit:
    """A joint's value in SI units is `scale * value + offset`."""

    joint: str
    name: str
    scale: float
    offset: float = 0

    def positions(self, values: Values) -> Values:
        """Converts measurements. LeRobot bounds them, so one out of bounds has another unit."""
        low, high = _ENDS.get(self.name, (-math.inf, math.inf))
        outside = values[(values < low - _ROUNDING) | (values > high + _ROUNDING)]
        if len(outside) > 0:
            raise ValueError(
                f"{self.joint!r} is at {outside[0]:g}, but the unit {self.name!r} runs from "
                f"{low:g} to {high:g}; see --units"
            )
        return self.scale * values + self.offset

    def targets(self, values: Values) -> Values:
        """Converts actions, which LeRobot bounds only as it sends them to the servo."""
        low, high = _ENDS.get(self.name, (-math.inf, math.inf))
        return self.scale * np.clip(values, low, high) + self.offset


def read_json_object(path: Path) -> dict[str, Any]:
    """Returns the object in a JSON file, or raises a ValueError that names the file."""
    try:
        contents = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise ValueError(f"{path} cannot be read as JSON: {error}") from error
    if not isinstance(contents, dict):
        raise ValueError(f"{path} holds a {type(contents).__name__}; it must hold a JSON object")
    return contents


def _stated_unit(joint: str, options: LeRobotOptions) -> str:
    # LeRobot gives a gripper a unit of its own, whatever the other joints have.
    unit = options.units.get(joint)
    if unit is None and "gripper" not in joint.lower():
        unit = options.units.get(OTHER_JOINTS)
    if unit is None:
        raise ValueError(
            f"a data set does not state its units, and --units gives none for {joint!r}; give one "
            f"of {listed(UNITS)}, and a gripper's by name, as in --units normalized,gripper=percent"
        )
    return unit


def _calibrated(joint: str, unit: str, entry: object, options: LeRobotOptions) -> JointUnit:
    fields = entry if isinstance(entry, dict) else {}
    low, high, mode = (fields.get(key) for key in ("range_min", "range_max", "drive_mode"))
    if not (
        isinstance(low, int)
        and isinstance(high, int)
        and -_MOST_COUNTS <= low < high < _MOST_COUNTS
        and mode in (0, 1)
    ):
        raise ValueError(
            f"{options.calibration} has {entry!r} for {joint!r}; it must have whole numbers "
            "range_min below range_max, of at most 32 bits, and a drive_mode of 0 or 1"
        )
    middle = (low + high) / 2
    zero = options.zero.get(joint, middle)
    if joint in options.zero and not 0 <= zero < _COUNTS_PER_TURN:
        raise ValueError(f"--zero is {zero:g} for {joint!r}; it must be a count from 0 to 4095")
    counts_per_unit, at_middle = _COUNTS_PER_DEGREE, 0.0
    if unit in _ENDS:
        first, last = _ENDS[unit]
        counts_per_unit, at_middle = (high - low) / (last - first), (first + last) / 2
    if mode == 1 and options.servos is None:
        raise ValueError(
            f"{options.calibration} has the drive_mode 1 for {joint!r}, whose effect depends "
            "on the servo; give --servos feetech or --servos dynamixel"
        )
    # A Dynamixel reverses its own counts. A Feetech does not, so the driver reverses its angle, and
    # LeRobot mirrors its value in every unit but degrees.
    is_reversed = mode == 1 and options.servos == "feetech"
    if is_reversed and unit in _ENDS:
        counts_per_unit = -counts_per_unit
    offset = middle - zero - counts_per_unit * at_middle
    rad_per_count = -_RAD_PER_COUNT if is_reversed else _RAD_PER_COUNT
    return JointUnit(joint, unit, counts_per_unit * rad_per_count, offset * rad_per_count)


def joint_units(
    joints: Sequence[str], all_joints: Sequence[str], options: LeRobotOptions
) -> list[JointUnit]:
    """Returns the unit of each of `joints`. The options may name any of `all_joints`."""
    check_joints("--units", options.units.keys() - {OTHER_JOINTS}, all_joints)
    check_joints("--zero", options.zero, all_joints)
    calibration = read_json_object(Path(options.calibration)) if options.calibration else None
    units = []
    for joint in joints:
        unit = _stated_unit(joint, options)
        if unit == "si":
            if joint in options.zero:
                raise ValueError(f"--zero names {joint!r}, but the unit 'si' has no counts")
            units.append(JointUnit(joint, unit, 1))
        elif calibration is not None:
            if joint not in calibration:
                raise ValueError(
                    f"{options.calibration} has no joint {joint!r}, only {listed(calibration)}"
                )
            units.append(_calibrated(joint, unit, calibration[joint], options))
        elif unit == "degrees" and joint not in options.zero:
            units.append(JointUnit(joint, unit, math.radians(1)))
        else:
            need = "--zero" if unit == "degrees" else f"the unit {unit!r}"
            raise ValueError(
                f"{need} of {joint!r} needs --calibration, the follower's JSON file from LeRobot"
            )
    return units
