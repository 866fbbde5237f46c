"""The drivers `feetech` and `dynamixel`, against simulated buses that the makers' SDKs accept."""

import csv
import json
import signal
import time

import dynamixel_sdk
import numpy as np
import scservo_sdk
from servo_buses import LEAP_JOINTS, Leap, So101
from support import DriverTest, export_of, landfall

GOAL = [0.25, 0.1, 0.2]
TO_GOAL = "--command=" + ",".join(map(str, GOAL))


class SerialTest(DriverTest):
    def drive(self, bus, source, driver, *flags, **options):
        own = {"port": bus.get("port"), "calibration": self.folder / "calibration.json"}
        return self.start(source, driver, own | options, *flags)


class FeetechTest(SerialTest):
    def setUp(self):
        super().setUp()
        self.bus = self.stand_in(So101, folder=self.folder)

    def reach(self, *flags):
        flags = TO_GOAL, "--allow-unverified", *flags
        return self.drive(self.bus, export_of("so101_reach"), "feetech", *flags)

    def test_the_makers_sdk_accepts_the_bus(self):
        port = scservo_sdk.PortHandler(self.bus.get("port"))
        self.assertTrue(port.openPort())
        self.addCleanup(port.closePort)
        servos = scservo_sdk.sms_sts(port)
        self.assertEqual(servos.ping(3), (777, 0, 0))
        group = scservo_sdk.GroupSyncRead(servos, 56, 4)
        group.addParam(1)
        group.addParam(5)
        self.assertEqual(group.txRxPacket(), 0)
        self.assertEqual([group.getData(servo, 56, 2) for servo in (1, 5)], [2113, 2048])

    def test_the_so101_goes_through_excite_identify_train_gate_and_drive(self):
        moves, fit, run, export = (self.folder / name for name in ("moves", "fit.yaml", "run", "x"))
        landfall("excite", "rigs/so101", "--out", moves.with_suffix(".csv"))
        stand = self.drive(self.bus, moves.with_suffix(".csv"), "feetech")
        self.assert_ends(stand, "finished")
        fitted = landfall("identify", "rigs/so101", stand.log, "--out", fit)["parameters"]
        fitted = {parameter["name"]: parameter["value"] for parameter in fitted}
        print({name: round(value, 2) for name, value in fitted.items()}, flush=True)
        self.assertAlmostEqual(fitted["actuator_gain_scale"] / So101.GAIN_SCALE, 1, delta=0.15)
        (self.folder / "mine.yaml").write_text("extends: [so101_reach, fit.yaml]")
        landfall("train", self.folder / "mine.yaml", "--out", run)
        landfall("gate", run, "--set=gate.sweep_episodes=0")
        landfall("export", run, "--out", export)
        self.assert_ends(
            self.drive(self.bus, export, "feetech", TO_GOAL, "--length-s=5"), "finished"
        )
        self.assertLess(np.linalg.norm(self.bus.get("tool") - GOAL), 0.02)

    def test_it_reaches_through_line_noise_and_is_powered_where_it_lies(self):
        self.bus.set(noise=b"\x00\xff")
        start = self.bus.get("positions")
        self.assert_ends(self.reach("--length-s=5"), "finished")
        self.assertLess(np.linalg.norm(self.bus.get("tool") - GOAL), 0.02)
        first = np.array(self.bus.get("writes")[:12])
        self.assertEqual(first[:, 2].tolist(), [42] * 6 + [40] * 6)
        counts = self.bus.get("zeros") + self.bus.get("signs") * start * 4096 / (2 * np.pi)
        np.testing.assert_allclose(first[:6, 3], counts, atol=3)

    def test_each_fault_holds_the_moving_arm(self):
        for fault, ending, words in (
            ({"celsius": 70}, "temperature", r"servo 2 \(shoulder_lift\) is at 70"),
            ({"error": 32}, "motor_fault", "0x20"),
            ({"silent_id": 4}, "link", r"servo 4 \(wrist_flex\) does not answer"),
            ({}, None, "kill -9"),
        ):
            with self.subTest(words):
                self.bus.end()
                self.bus = self.stand_in(So101, folder=self.folder)
                drive = self.reach()
                drive.await_state("running")
                cause_s = self.bus.set(**fault)
                if ending:
                    self.assert_ends(drive, ending, words)
                else:
                    drive.send_signal(signal.SIGKILL)
                    drive.communicate()
                writes = np.array(self.bus.get("writes"))
                times, goals = writes[(writes[:, 1] == 1) & (writes[:, 2] == 42)][:, [0, 3]].T
                self.assert_in_time(cause_s, times[np.flatnonzero(np.diff(goals))[-1] + 1])
                self.assertGreater(times[-1], cause_s + 0.5)
                self.assertGreater(np.linalg.norm(self.bus.get("tool") - GOAL), 0.02)

    def test_no_trajectory_is_played_on_guessed_limits(self):
        guessed, own = self.folder / "guessed.csv", self.folder / "own.csv"
        landfall("excite", "rigs/so101", "--set=robot.limits_are_guessed=true", "--out", guessed)
        self.assert_refused(self.drive(self.bus, guessed, "feetech"), "guessed limits")
        own.write_text("time_s,elbow_flex\n0,0\n1,0.1\n")
        self.assert_refused(self.drive(self.bus, own, "feetech", like=guessed), "guessed limits")
        self.assertEqual(self.bus.get("writes"), [])

    def test_a_dry_run_and_another_robots_calibration_write_nothing(self):
        dry = self.reach("--dry-run", "--length-s=2")
        dry.await_state("starting")
        self.assert_refused(self.reach(), "another program has locked")
        self.assert_ends(dry, "finished")
        with dry.log.open() as file:
            row = next(csv.DictReader(line for line in file if line[0] != "#"))
        logged = [float(value) for name, value in row.items() if name.startswith("joint_pos.")]
        np.testing.assert_allclose(logged, self.bus.get("positions"), atol=1e-3)
        calibration = json.loads((self.folder / "calibration.json").read_text())
        calibration["elbow_flex"]["homing_offset"] = 100
        (self.folder / "calibration.json").write_text(json.dumps(calibration))
        self.assert_refused(self.reach(), "elbow_flex.* homing_offset -100, .* says 100")
        self.assertEqual(self.bus.get("writes"), [])

    def test_a_joint_outside_its_range_is_refused_and_a_servo_that_stays_off_stops_the_arm(self):
        zeros = self.bus.get("zeros")
        self.bus.set(zeros=zeros + np.eye(6)[2] * 150)
        self.assert_refused(self.reach(), "elbow_flex.* would jump")
        self.bus.set(zeros=zeros, deaf_id=3)
        self.assert_ends(self.reach(), "motor_fault", "elbow_flex.* did not switch its torque on")


class DynamixelTest(SerialTest):
    def setUp(self):
        super().setUp()
        self.bus = self.stand_in(Leap, folder=self.folder)
        self.like = export_of("leap_spin", "--set=budget.samples=1")
        self.moves = self.folder / "moves.txt"
        self.moves.write_text("time_s,mf_pip,th_axl\n0,0.8,0.8\n1,0.2,1.2\n2,0.2,1.2\n")

    def test_the_makers_sdk_accepts_the_bus(self):
        port = dynamixel_sdk.PortHandler(self.bus.get("port"))
        self.assertTrue(port.openPort())
        self.addCleanup(port.closePort)
        servos = dynamixel_sdk.PacketHandler(2.0)
        self.assertEqual(servos.ping(port, 3), (1210, 0, 0))
        group = dynamixel_sdk.GroupSyncRead(port, servos, 132, 4)
        group.addParam(0)
        group.addParam(1)
        self.assertEqual(group.txRxPacket(), 0)
        self.assertEqual([group.getData(servo, 132, 4) for servo in (0, 1)], [2374, 2048])

    def test_the_hand_follows_a_trajectory_under_its_bus_watchdog(self):
        self.assert_refused(self.drive(self.bus, self.moves, "dynamixel"), "like=PATH")
        self.assert_refused(self.drive(self.bus, self.moves, "dynamixel", like=self.like), "zero=")
        drive = self.drive(self.bus, self.moves, "dynamixel", like=self.like, zero=2048, p_gain=600)
        self.assert_ends(drive, "finished")
        reached = dict(zip(LEAP_JOINTS, self.bus.get("positions"), strict=True))
        np.testing.assert_allclose([reached["mf_pip"], reached["th_axl"]], [0.2, 1.2], atol=0.05)
        settings = [
            (a, value) for _, servo, a, value in self.bus.get("writes") if servo == 7 and a != 116
        ]
        self.assertEqual(settings, [(98, 0), (84, 600), (64, 1), (98, 10), (98, 0)])

    def test_a_hardware_alert_stops_the_hand(self):
        drive = self.drive(self.bus, self.like, "dynamixel", "--allow-unverified", zero=2048)
        drive.await_state("running")
        time.sleep(0.2)
        self.bus.set(error=0x80)
        self.assert_ends(drive, "motor_fault", "0x80")
