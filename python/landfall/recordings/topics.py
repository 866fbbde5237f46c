"""Chooses a bag's topic for each role."""

from collections.abc import Mapping, Sequence

from landfall.recordings.options import NO_TOPIC, BagOptions

JOINT_STATE = "sensor_msgs/msg/JointState"
ARRAY = "std_msgs/msg/Float64MultiArray"
CONTROLLER_STATE = "control_msgs/msg/JointTrajectoryControllerState"
IMU = "sensor_msgs/msg/Imu"
TWISTS = ("geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped")


def _described(topics: Mapping[str, str]) -> str:
    return ", ".join(f"{name!r} ({kind})" for name, kind in sorted(topics.items())) or "none"


def _choose(
    flag: str, stated: str | None, kinds: Sequence[str], topics: Mapping[str, str], required: bool
) -> str | None:
    fitting = {name: kind for name, kind in topics.items() if kind in kinds}
    if not required and (stated == NO_TOPIC or (stated is None and not fitting)):
        return None
    if stated in fitting:
        return stated
    if stated is None and len(fitting) == 1:
        return next(iter(fitting))
    problem = f"{flag} is {stated!r}, but it must" if stated else f"{flag} must"
    if not fitting:
        raise ValueError(
            f"{problem} name a topic with messages of {' or '.join(kinds)}, and there is none; "
            f"the other topics are {_described(topics)}"
        )
    or_none = "" if required else f", or be {NO_TOPIC!r}"
    raise ValueError(f"{problem} name one of {_described(fitting)}{or_none}")


def choose_topics(topics: Mapping[str, str], options: BagOptions) -> dict[str, str]:
    """Returns the topic of each role that has one, given the type of each topic with messages."""

    def without(taken: str | None) -> dict[str, str]:
        return {name: kind for name, kind in topics.items() if name != taken}

    measured = without(options.targets)
    states = _choose("--joint-states", options.joint_states, [JOINT_STATE], measured, required=True)
    kinds = [ARRAY, JOINT_STATE, CONTROLLER_STATE]
    chosen = {
        "joint_states": states,
        "targets": _choose("--targets", options.targets, kinds, without(states), required=True),
        "imu": _choose("--imu", options.imu, [IMU], topics, required=False),
        "command": _choose("--command", options.command, TWISTS, topics, required=False),
    }
    return {role: topic for role, topic in chosen.items() if topic is not None}
