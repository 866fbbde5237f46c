"""Takes the log's signals from ROS messages."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from landfall.recordings.episode import Values
from landfall.recordings.options import BagOptions, listed

# rosbags makes the class of a message at run time.
Message: TypeAlias = Any
# A signal, the labels of its values, and the values.
Reading: TypeAlias = tuple[str, Sequence[str], Sequence[float]]

_MEASURED = {"joint_pos": "position", "joint_vel": "velocity", "joint_torque": "effort"}
_POINT_FIELDS = {"position": "positions", "velocity": "velocities", "effort": "effort"}
# An Imu marks a value as absent with this as the first element of its covariance.
_ABSENT = -1


def _named(signal: str, field: str, names: Sequence[str], values: Values) -> Iterator[Reading]:
    if len(values) == 0:
        return
    if len(values) != len(names):
        raise ValueError(
            f"{field} has {len(values)} values for the joints {listed(names)}; "
            "it must have one for each joint, or none"
        )
    yield signal, names, values.tolist()


def _targets(message: Message, options: BagOptions) -> Iterator[Reading]:
    if hasattr(message, "layout"):
        values = message.data[message.layout.data_offset :]
        if len(values) not in (0, len(options.target_joints)):
            raise ValueError(
                f"a Float64MultiArray names no joints, so --target-joints must list them in the "
                f"controller's order; there are {len(values)} values, and it lists "
                f"{listed(options.target_joints)}"
            )
        yield from _named("target", "data", options.target_joints, values)
    elif hasattr(message, "joint_names"):
        # ROS 1 and early ROS 2 call the reference `desired`, and some releases have both fields.
        field = _POINT_FIELDS[options.target_field]
        for point in (name for name in ("reference", "desired") if hasattr(message, name)):
            values = getattr(getattr(message, point), field)
            if len(values) > 0:
                yield from _named("target", f"{point}.{field}", message.joint_names, values)
                return
    else:
        field = options.target_field
        yield from _named("target", field, message.name, getattr(message, field))


def readings(role: str, message: Message, options: BagOptions) -> Iterator[Reading]:
    """Yields what a message from the topic of `role` holds, in Landfall's conventions."""
    if role == "joint_states":
        for signal, field in _MEASURED.items():
            yield from _named(signal, field, message.name, getattr(message, field))
    elif role == "targets":
        yield from _targets(message, options)
    elif role == "imu":
        turn, spin = message.orientation, message.angular_velocity
        quaternion = (turn.w, turn.x, turn.y, turn.z)
        if message.orientation_covariance[0] != _ABSENT and any(quaternion):
            yield "base_quat", ("0", "1", "2", "3"), quaternion
        if message.angular_velocity_covariance[0] != _ABSENT:
            yield "base_ang_vel", ("0", "1", "2"), (spin.x, spin.y, spin.z)
    else:
        twist = message.twist if hasattr(message, "twist") else message
        yield "command", ("0", "1", "2"), (twist.linear.x, twist.linear.y, twist.angular.z)
