"""Converts ROS bags and LeRobot data sets to logs. It needs the extra `landfall[recordings]`."""

from landfall.recordings.conversion import Summary, convert
from landfall.recordings.options import BagOptions, LeRobotOptions

__all__ = ["BagOptions", "LeRobotOptions", "Summary", "convert"]
