"""The driver `unitree`, against the robot's side of the maker's SDKs."""

import json
import os
import signal
import time

import numpy as np
from support import DriverTest, export_of
from unitree_robots import G1, L2_AND_B, SELECT, START, Go2


def mean_motion(robot, start_s, end_s):
    """The base's mean height, forward and leftward speed, and yaw rate."""
    track = np.array(robot.get("track"))
    return track[(track[:, 0] > start_s) & (track[:, 0] < end_s), 1:].mean(axis=0)


class Go2Test(DriverTest):
    def drive(self, *flags, **options):
        options = {"interface": "lo", **options}
        return self.start(export_of("go2_walk"), "unitree", options, "--allow-unverified", *flags)

    def walking(self):
        robot = self.stand_in(Go2)
        robot.set(sticks={"ly": 0.3})
        drive = self.drive()
        drive.await_state("running")
        return robot, drive

    def assert_damped_for_good(self, robot, cause_s):
        times, kp, kd = np.array(robot.get("heard")).T
        first = np.flatnonzero(kp)[-1] + 1
        self.assert_in_time(cause_s, times[first])
        self.assertGreater(times[first], cause_s)
        self.assertTrue(np.all(kd[first:] >= 1))
        self.assertGreater(times[-1] - times[first], 0.5)
        self.assertEqual(robot.get("refused"), 0)

    def test_gets_up_walks_at_the_remotes_command_and_lies_down(self):
        robot = self.stand_in(Go2, controller="normal")
        drive = self.drive(controller="release")
        drive.await_state("running")
        self.assertLess(robot.get("track")[0][1], 0.15)
        for sticks, wanted in (
            ({"ly": 0.6}, [0.6, 0, 0]),
            ({"lx": 0.8, "rx": -0.6}, [0, -0.4, 0.6]),
        ):
            start_s = robot.set(sticks=sticks)
            time.sleep(4)
            height, *motion = mean_motion(robot, start_s + 1, start_s + 4)
            self.assertGreater(height, 0.22)
            np.testing.assert_allclose(motion, wanted, atol=0.2)
        robot.set(sticks={}, buttons=START)
        self.assert_ends(drive, "interrupted")
        track = np.array(robot.get("track"))
        self.assertLess(track[-1, 1], 0.15)
        self.assertGreater(np.min(track[40:, 1] - track[:-40, 1]) / 0.2, -0.3, "it fell")
        self.assertEqual((robot.get("heard")[-1][1], robot.get("refused")), (0, 0))

    def test_each_fault_ends_in_damping_that_its_end_does_not_lift(self):
        for fault, cure, ending, words in (
            ({"is_silent": True}, {"is_silent": False}, "link", "no valid state"),
            ({"has_bad_crc": True}, {"has_bad_crc": False}, "link", "wrong CRC"),
            ({"buttons": SELECT}, {"buttons": 0}, "remote", "stop button"),
            ({"buttons": L2_AND_B}, {"buttons": 0}, "remote", "stop button"),
            ({"celsius": 90}, {"celsius": 40}, "temperature", "FL_thigh_joint is at 90"),
            ({"has_rival": True}, {"has_rival": False}, "competitor", "another program"),
        ):
            with self.subTest(fault):
                robot, drive = self.walking()
                cause_s = robot.set(**fault)
                time.sleep(0.3)
                robot.set(**cure)
                self.assert_ends(drive, ending, words)
                self.assert_damped_for_good(robot, cause_s)
            robot.end()

    def test_the_guard_damps_after_kill_9(self):
        robot, drive = self.walking()
        cause_s = time.monotonic()
        drive.kill()
        self.assertIn("its guard sent the stop", drive.communicate()[1])
        self.assert_damped_for_good(robot, cause_s)

    def test_the_guard_damps_in_a_stall_and_the_driver_does_not_resume(self):
        robot, drive = self.walking()
        cause_s = time.monotonic()
        drive.send_signal(signal.SIGSTOP)
        time.sleep(0.2)
        drive.send_signal(signal.SIGCONT)
        self.assertIn(drive.summary()["ending"], {"stall", "late_step", "late_input"})
        self.assert_damped_for_good(robot, cause_s)

    def test_it_lies_down_if_the_battery_is_low_or_the_guard_dies(self):
        for ending in ("battery", "guard"):
            with self.subTest(ending):
                robot, drive = self.walking()
                if ending == "guard":
                    os.kill(drive.guard_pid(), signal.SIGKILL)
                cause_s = robot.set(charge=15 if ending == "battery" else 80)
                self.assert_ends(drive, ending)
                self.assertGreater(max(t for t, kp, _ in robot.get("heard") if kp), cause_s + 5)
            robot.end()

    def test_it_is_not_powered_while_anything_else_may_command_it(self):
        for settings, changes, words in (
            ({"controller": "normal"}, {}, "'normal' is running"),
            ({"switcher_code": 7002}, {}, "the error 7002"),
            ({"controller": None}, {}, "no motion switcher"),
            ({}, {"has_rival": True}, "another program sends"),
            ({}, {"celsius": 82}, "is at 82 C"),
        ):
            with self.subTest(words):
                robot = self.stand_in(Go2, **settings)
                robot.set(**changes)
                self.assert_refused(self.drive(), words)
                self.assertEqual(robot.get("heard"), [])
            robot.end()

    def test_it_is_not_released_while_it_stands_or_hears_no_remote(self):
        for changes, words in (
            ({"knee_nm": -5.3}, "holds FL_calf_joint with 5 N m"),
            ({"has_remote": False}, "switch the remote on"),
        ):
            with self.subTest(words):
                robot = self.stand_in(Go2, controller="normal")
                robot.set(**changes)
                self.assert_refused(self.drive("--command=0,0,0", controller="release"), words)
                self.assertEqual((robot.get("heard"), robot.get("controller")), ([], "normal"))
            robot.end()

    def test_a_dry_run_or_a_refused_policy_releases_nothing_and_sends_nothing(self):
        robot = self.stand_in(Go2, controller="normal")
        self.assert_ends(self.drive("--dry-run", "--length-s=1", controller="release"), "finished")
        self.assert_refused(self.drive("--command=1,2", controller="release"), "--command takes")
        self.assertEqual((robot.get("heard"), robot.get("controller")), ([], "normal"))

    def test_the_interface_has_no_default(self):
        self.assert_refused(self.drive(interface=None), "interface=NAME.*lo")
        self.assert_refused(self.drive(domain=7), "no robot sends rt/lowstate .* domain 7")


class G1Test(DriverTest):
    def setUp(self):
        super().setUp()
        policy = json.loads((export_of("g1_walk") / "policy.json").read_text())
        self.pose = dict(zip(policy["joints"], policy["default_pose"], strict=True))

    def drive(self, config, **options):
        flags = "--allow-unverified", "--command=0.5,0,0"
        # This SDK cannot send a remote's bytes, which only a simulator may leave out.
        options = {"interface": "lo", "controller": "absent", **options}
        return self.start(export_of(config), "unitree", options, *flags)

    def test_a_policy_for_another_imu_is_refused(self):
        self.stand_in(G1, pose=self.pose)
        self.assert_refused(self.drive("g1_walk", pelvis="hips"), "an IMU on 'pelvis'")

    def test_walks_and_balances_until_it_is_released(self):
        robot = self.stand_in(G1, pose=self.pose)
        drive = self.drive("g1_walk")
        drive.await_state("running")
        start_s = time.monotonic()
        time.sleep(8)
        drive.send_signal(signal.SIGINT)
        time.sleep(5)
        np.testing.assert_allclose(
            mean_motion(robot, start_s + 2, start_s + 8), [0.75, 0.5, 0, 0], atol=0.2
        )
        self.assertGreater(robot.get("track")[-1][1], 0.65)
        drive.send_signal(signal.SIGINT)
        self.assert_ends(drive, "interrupted")
        self.assertEqual(robot.get("heard")[-1][1:], (0, 8))

    def test_another_variant_or_family_is_refused_before_power(self):
        for mode_machine, config, words in (
            (4, "g1_walk", "mode_machine 4.* has no joint called waist_roll_joint"),
            (11, "g1_walk", "mode_machine 11, not 5"),
            (5, "go2_walk", "G1.* has no joint called FL_hip_joint"),
        ):
            with self.subTest(words):
                robot = self.stand_in(G1, pose=self.pose, mode_machine=mode_machine)
                self.assert_refused(self.drive(config), words)
                self.assertEqual(robot.get("heard"), [])
            robot.end()
