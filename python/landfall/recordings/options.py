"""What a recording does not say about itself. Joints go by the names that the recording uses."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

CLOCKS = ("header", "bag")
TARGET_FIELDS = ("position", "velocity", "effort")
UNITS = ("si", "degrees", "normalized", "percent")
SERVOS = ("feetech", "dynamixel")
NO_TOPIC = "none"
OTHER_JOINTS = "*"


def listed(names: Iterable[object]) -> str:
    """Returns the names in quotes, for a message."""
    return ", ".join(map(repr, names)) or "none"


def _check_choice(flag: str, value: str | None, allowed: Sequence[str]) -> None:
    if value is not None and value not in allowed:
        raise ValueError(f"{flag} is {value!r}; it must be one of {listed(allowed)}")


def check_joints(flag: str, names: Iterable[str], joints: Sequence[str]) -> None:
    """Raises a ValueError if an option names a joint that the recording lacks."""
    for name in names:
        if name not in joints:
            raise ValueError(f"{flag} names {name!r}, but the joints are {listed(joints)}")


@dataclass(frozen=True, kw_only=True)
class BagOptions:
    """How to read a ROS bag. A topic that is None is chosen if exactly one fits.

    Attributes:
        joint_states: The topic of the measured joints.
        targets: The topic of the joints' targets.
        target_joints: The joint of each value in a Float64MultiArray.
        target_field: Which of `TARGET_FIELDS` a message with joint names commands.
        imu: The topic of the base's IMU, or "none".
        command: The topic of the velocity command, or "none".
        clock: One of `CLOCKS`. By default, the headers' stamps are used if they are all sound.
    """

    joint_states: str | None = None
    targets: str | None = None
    target_joints: Sequence[str] = ()
    target_field: str = "position"
    imu: str | None = None
    command: str | None = None
    clock: str | None = None

    def __post_init__(self) -> None:
        """Raises a ValueError for a value that is not allowed."""
        _check_choice("--target-field", self.target_field, TARGET_FIELDS)
        _check_choice("--clock", self.clock, CLOCKS)


@dataclass(frozen=True, kw_only=True)
class LeRobotOptions:
    """How to read a LeRobot data set.

    Attributes:
        units: One of `UNITS` for each joint. The key "*" stands for all others but grippers.
        calibration: The path of LeRobot's calibration file for the follower.
        zero: The count at which a joint's angle is 0, if not the middle of its calibrated range.
        servos: One of `SERVOS`. It matters only for a joint whose `drive_mode` is 1.
    """

    units: Mapping[str, str] = field(default_factory=dict)
    calibration: str | None = None
    zero: Mapping[str, float] = field(default_factory=dict)
    servos: str | None = None

    def __post_init__(self) -> None:
        """Raises a ValueError for a value that is not allowed."""
        for unit in self.units.values():
            _check_choice("--units", unit, UNITS)
        _check_choice("--servos", self.servos, SERVOS)
