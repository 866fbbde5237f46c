"""Stand-ins for robots behind ros2_control, in rclpy on Fast DDS."""

import os
import random
import time

import numpy as np
from plant import Plant
from unitree_robots import GO2_JOINTS

UR_JOINTS = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
PANDA_JOINTS = [f"panda_joint{number}" for number in range(1, 8)]


class Controlled:
    """A forward controller called `forward`, which repeats its last command for ever."""

    period_s = 0.004

    def __init__(self, plant, names, command):
        os.environ["RMW_IMPLEMENTATION"] = "rmw_fastrtps_cpp"
        import rclpy  # noqa: PLC0415
        from geometry_msgs.msg import Twist  # noqa: PLC0415
        from sensor_msgs.msg import Imu, JointState  # noqa: PLC0415
        from std_msgs.msg import Float64MultiArray  # noqa: PLC0415

        rclpy.init(args=["--ros-args", "--disable-external-lib-logs"])
        self.node = rclpy.create_node("robot")
        self.executor = rclpy.get_global_executor()
        self.executor.add_node(self.node)
        self.plant, self.names, self.command = plant, names, np.array(command, float)
        self.messages = JointState(), Imu(), Twist(), Float64MultiArray(data=self.command.tolist())
        topics = "/joint_states", "/imu/imu", "/cmd_vel", "/forward/commands"
        self.publishers = [
            self.node.create_publisher(type(message), topic, 1)
            for message, topic in zip(self.messages, topics, strict=True)
        ]
        self.node.create_subscription(Float64MultiArray, "/forward/commands", self.take, 1)
        # Each command's time of arrival and values.
        self.heard = []
        self.is_silent = self.has_rival = False
        self.random = random.Random(1)

    def take(self, message):
        self.command = np.array(message.data)
        self.heard.append((time.monotonic(), *self.command))

    def cycle(self):
        self.executor.spin_once(timeout_sec=0)
        self.advance()
        if self.has_rival:
            self.publishers[3].publish(self.messages[3])
        if self.is_silent:
            return
        order = self.random.sample(range(len(self.names)), len(self.names))
        state = self.messages[0]
        state.name = ["unrelated", *(self.names[i] for i in order)]
        state.position = [7.0, *self.plant.positions[order]]
        state.velocity = [0.0, *self.plant.velocities[order]]
        self.publishers[0].publish(state)

    @property
    def tool(self):
        return self.plant.data.site_xpos[-1].copy()


class Ur5e(Controlled):
    """Takes positions."""

    def __init__(self):
        pose = [0.2, -1.5, 1.4, -1.5, -1.6, 0.1]
        super().__init__(Plant("ur5e", UR_JOINTS, pose, weightless=True), UR_JOINTS, pose)

    def advance(self):
        self.plant.follow(self.command, np.repeat([6000, 900], 3), np.repeat([100, 10], 3))


class Panda(Controlled):
    """Takes efforts, compensates gravity, has other names for its joints and has no hand."""

    period_s = 0.001

    def __init__(self):
        plant = Plant("panda", PANDA_JOINTS, [0, -0.3, 0, -2, 0, 1.7, 0.7], 0.001, weightless=True)
        super().__init__(plant, [name.replace("panda", "fer") for name in PANDA_JOINTS], [0] * 7)

    def advance(self):
        self.plant.follow(0, 0, 0, self.command)


class Quadruped(Controlled):
    """Takes efforts, and publishes an IMU and a velocity command."""

    period_s = 0.002

    def __init__(self):
        super().__init__(Plant("go2", GO2_JOINTS, [0, 1.3, -2.65] * 4), GO2_JOINTS, [0] * 12)

    def advance(self):
        self.plant.follow(0, 0, 0, self.command)
        imu, twist = self.messages[1:3]
        turn, rate, data = imu.orientation, imu.angular_velocity, self.plant.data
        turn.w, turn.x, turn.y, turn.z = data.qpos[3:7]
        rate.x, rate.y, rate.z = data.qvel[3:6]
        twist.linear.x = 0.5
        self.publishers[1].publish(imu)
        self.publishers[2].publish(twist)

    @property
    def place(self):
        return self.plant.data.qpos[:3].copy()
