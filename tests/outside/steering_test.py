"""landfall-drive under a real terminal's keys, and a joystick's events."""

import csv
import fcntl
import json
import os
import struct
import subprocess
import termios
import time
import unittest

from support import BIN, CARTPOLE, new_folder, random_export, start

# The pole may fall, and the cart hardly moves, so that no safety rule ends the drive.
OVERRIDES = (
    "commands={velocity: {vx_m_s: [-1, 1], vy_m_s: [-0.5, 0.5], yaw_rate_rad_s: [-1, 1]}}",
    "observations.actor.command={}",
    "control.action_scale=0.001",
    "safety={soft_start_s: 0, late_periods: 20}",
)


class SteeringTest(unittest.TestCase):
    def setUp(self):
        self.folder = new_folder(self)
        self.log = self.folder / "log.csv"
        random_export(self.folder, CARTPOLE, *OVERRIDES)

    def drive(self, device, **options):
        words = (
            self.folder / "export",
            "--robot=sim",
            "--log",
            self.log,
            "--steer",
            device,
            "--json",
        )
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return start(self, BIN / "landfall-drive", *words, "--length-s=60", **streams, **options)

    def await_command(self, drive, wanted):
        while drive.poll() is None:
            lines = self.log.read_text().split("\n")[1:-1] if self.log.exists() else []
            for row in list(csv.DictReader(lines))[-1:]:
                if [round(float(row[f"command.{i}"]), 3) for i in range(3)] == wanted:
                    return
            time.sleep(0.02)
        self.fail(f"the command never was {wanted}: {drive.stdout.read()}")

    def test_keys_steer_and_mark_the_trial_and_the_terminal_is_restored(self):
        keys, terminal = os.openpty()
        self.addCleanup(os.close, keys)
        self.addCleanup(os.close, terminal)
        before = termios.tcgetattr(terminal)
        drive = self.drive(
            "keyboard",
            stdin=terminal,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        self.await_command(drive, [0, 0, 0])
        # The arrow keys end in A and D, and must not steer.
        os.write(keys, b"ww\x1b[A\x1bODe12")
        self.await_command(drive, [0.2, 0, -0.1])
        os.write(keys, b"\x03")
        summary = json.loads(drive.stdout.read())
        self.assertEqual((summary["ending"], summary["outcome"]), ("interrupted", "failure"))
        self.assertEqual(self.log.read_text().splitlines()[-1], "# outcome: failure")
        self.assertEqual(termios.tcgetattr(terminal), before)

    def test_a_gamepad_steers_and_its_loss_brings_the_robot_to_rest(self):
        os.mkfifo(self.folder / "js")
        pad = os.open(self.folder / "js", os.O_RDWR)
        # An axis that starts at its end, the left stick to the left, and the button A.
        for event in ((-32767, 0x82, 3), (-32767, 2, 0), (1, 1, 0)):
            os.write(pad, struct.pack("<IhBB", 0, *event))
        drive = self.drive(self.folder / "js", stdin=subprocess.DEVNULL)
        self.await_command(drive, [0, 0.5, 0])
        os.close(pad)
        summary = json.loads(drive.stdout.read())
        self.assertEqual((summary["ending"], summary["outcome"]), ("late_input", "success"))

    def test_the_keyboard_needs_a_terminal(self):
        drive = self.drive("keyboard", stdin=subprocess.DEVNULL)
        self.assertIn("needs a terminal", json.loads(drive.stdout.read())["error"])
