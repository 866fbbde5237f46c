"""The driver `ros2`, against rclpy on another vendor's DDS."""

import signal
import time

import numpy as np
from ros2_robots import PANDA_JOINTS, UR_JOINTS, Panda, Quadruped, Ur5e
from support import DriverTest, export_of
from unitree_robots import GO2_JOINTS

# Each goal is a position and an orientation.
UR_GOAL, UR_TURN = [0.47, 0.41, 0.47], [-0.0, 0.774, -0.633, 0.0]
PANDA_GOAL, PANDA_TURN = [0.52, 0.22, 0.43], [-0.0, 0.99, 0.142, -0.0]


class Ros2Test(DriverTest):
    def drive(self, config, joints, *flags, **options):
        options = {
            "interface": "lo",
            "controller": "forward",
            "joints": ",".join(joints),
            **options,
        }
        return self.start(export_of(config), "ros2", options, "--allow-unverified", *flags)

    def reach(self, *flags, joints=UR_JOINTS, commands="position"):
        goal = "--command=" + ",".join(map(str, [*UR_GOAL, *UR_TURN]))
        return self.drive("ur5e_reach", joints, goal, *flags, commands=commands)

    def test_the_ur5e_reaches_its_goal_by_smooth_commands(self):
        robot = self.stand_in(Ur5e)
        self.assert_ends(self.reach("--length-s=5"), "finished")
        self.assertLess(np.linalg.norm(robot.get("tool") - UR_GOAL), 0.02)
        heard = np.array(robot.get("heard"))
        # Without interpolation, most messages would be the same as the last.
        moving = np.abs(np.diff(heard[:, 1:], axis=0)).max(axis=1)
        self.assertLess(moving.max(), 0.04)
        self.assertGreater(np.mean(moving[: len(moving) // 2] > 0), 0.9)

    def test_a_moving_arm_brakes_and_holds_after_kill_9_or_silence(self):
        for cause in ("kill", "silence"):
            with self.subTest(cause):
                robot = self.stand_in(Ur5e)
                drive = self.reach()
                drive.await_state("running")
                time.sleep(0.15)
                cause_s = robot.set(is_silent=cause == "silence")
                if cause == "kill":
                    drive.kill()
                    drive.communicate()
                else:
                    self.assert_ends(drive, "link", "no valid state")
                heard = np.array(robot.get("heard"))
                after = heard[heard[:, 0] > cause_s]
                self.assert_in_time(cause_s, cause_s + np.diff([cause_s, *after[:, 0]]).max())
                self.assertLess(np.abs(np.diff(after[:, 1:], axis=0)).max(), 0.04)
                self.assertLess(np.ptp(after[after[:, 0] > cause_s + 0.45, 1:], axis=0).max(), 2e-3)
                self.assertGreater(np.linalg.norm(robot.get("tool") - UR_GOAL), 0.03)
            robot.end()

    def test_what_could_move_the_wrong_joint_is_refused_and_a_dry_run_sends_nothing(self):
        robot = self.stand_in(Ur5e)
        self.assert_refused(self.reach(commands=None), "commands=position")
        self.assert_refused(self.reach(commands="effort"), "gravity compensation")
        self.assert_refused(self.reach(joints=UR_JOINTS[1:]), "lacks shoulder_pan_joint")
        self.assert_ends(self.reach("--dry-run", "--length-s=0.5"), "finished")
        self.assertEqual(robot.get("heard"), [])
        robot.set(has_rival=True)
        self.assert_refused(self.reach(), "another node publishes")

    def test_the_panda_reaches_by_efforts_and_is_left_with_none(self):
        robot = self.stand_in(Panda)
        joints = [f"{name.replace('panda', 'fer')}:{name}" for name in PANDA_JOINTS]
        goal = "--command=" + ",".join(map(str, [*PANDA_GOAL, *PANDA_TURN]))
        options = {"commands": "effort", "gravity_compensation": "yes", "rate_hz": 1000}
        drive = self.drive(
            "panda_reach", joints, goal, "--length-s=5", absent="panda_finger_joint1", **options
        )
        self.assert_ends(drive, "finished")
        self.assertLess(np.linalg.norm(robot.get("tool") - PANDA_GOAL), 0.02)
        self.assertEqual(robot.get("heard")[-1][1:], (0,) * 7)

    def test_a_quadruped_follows_a_twist_with_its_imu(self):
        robot = self.stand_in(Quadruped)
        drive = self.drive(
            "go2_walk", GO2_JOINTS, commands="effort", imu="/imu/imu", twist="/cmd_vel"
        )
        drive.await_state("running")
        time.sleep(4)
        np.testing.assert_allclose(robot.get("place"), [2, 0, 0.3], atol=0.6)
        drive.send_signal(signal.SIGQUIT)
        self.assert_ends(drive, "interrupted")
