"""Stand-ins for a bus of serial servos, on a pty. The tests check them with the makers' SDKs."""

import json
import math
import os
import select
import time
import tty
from pathlib import Path

import numpy as np
from plant import Plant

SO101_JOINTS = [
    "shoulder_pan",
    "shoulder_lift",
    "elbow_flex",
    "wrist_flex",
    "wrist_roll",
    "gripper",
]
LEAP_JOINTS = [
    *(f"{finger}_{part}" for finger in ("if", "mf", "rf") for part in ("mcp", "rot", "pip", "dip")),
    *(f"th_{part}" for part in ("cmc", "axl", "mcp", "ipl")),
]
COUNTS_PER_RAD = 4096 / math.tau
EVERY_SERVO, PING, READ, WRITE, SYNC_READ, SYNC_WRITE = 0xFE, 1, 2, 3, 0x82, 0x83


def number(data):
    return int.from_bytes(data, "little")


class Bus:
    """Servos that keep their last goal for ever. A subclass has a maker's framing and registers."""

    period_s = 0.001

    def __init__(self, plant, calibration, zeros, signs, folder):
        self.plant, self.zeros, self.signs = plant, np.array(zeros), np.array(signs)
        self.tables = {entry["id"]: bytearray(256) for entry in calibration.values()}
        (Path(folder) / "calibration.json").write_text(json.dumps(calibration, indent=4))
        self.line, self.other_end = os.openpty()
        tty.setraw(self.other_end)
        self.port = os.ttyname(self.other_end)
        self.received = b""
        # For each write: its time, the servo, the address and the value.
        self.writes = []
        self.celsius, self.error, self.silent_id, self.noise = 35, 0, None, b""
        self.deaf_id = None
        self.measure()

    def store(self, servo, register, value):
        address, size = register
        self.tables[servo][address : address + size] = value.to_bytes(
            size, "little", signed=value < 0
        )

    def values(self, register):
        address, size = register
        return np.array([number(table[address : address + size]) for table in self.tables.values()])

    def measure(self):
        counts = np.rint(self.zeros + self.signs * self.plant.positions * COUNTS_PER_RAD)
        for servo, count in zip(self.tables, counts, strict=True):
            self.store(servo, self.POSITION, int(count))
            self.store(servo, self.TEMPERATURE, self.celsius if servo == 2 else 35)

    def cycle(self):
        is_on = self.values(self.TORQUE_ON)
        # The unpowered robot rests on its stops, which the model may lack.
        if is_on.any():
            goals = self.signs * (self.values(self.GOAL) - self.zeros) / COUNTS_PER_RAD
            self.plant.follow(goals, self.kp * is_on, self.kd)
        else:
            self.plant.clock_s = time.monotonic()
        self.measure()
        if select.select([self.line], [], [], 0)[0]:
            self.received += os.read(self.line, 4096)
        while request := self.take_request():
            self.obey(*request)

    def obey(self, servo, instruction, parameters):
        width = self.FIELD_BYTES
        address, size = number(parameters[:width]), number(parameters[width : 2 * width])
        rest = parameters[2 * width :]
        if instruction == PING:
            self.answer(servo, self.ping_data)
        elif instruction in {READ, SYNC_READ}:
            for one in rest if servo == EVERY_SERVO else [servo]:
                self.answer(one, self.tables.get(one, b"")[address : address + size])
        elif instruction == WRITE:
            self.write(servo, address, parameters[width:])
            self.answer(servo, b"")
        elif instruction == SYNC_WRITE:
            for start in range(0, len(rest), size + 1):
                self.write(rest[start], address, rest[start + 1 : start + 1 + size])

    def write(self, servo, address, data):
        if servo == self.deaf_id:
            return
        self.tables[servo][address : address + len(data)] = data
        self.writes.append((time.monotonic(), servo, address, number(data)))

    def answer(self, servo, data):
        if servo in self.tables and servo != self.silent_id:
            os.write(self.line, self.noise + self.reply(servo, bytes([self.error]) + data))

    @property
    def positions(self):
        return self.plant.positions

    @property
    def tool(self):
        return self.plant.data.site_xpos[-1].copy()


class So101(Bus):
    """Starts folded. It is softer and has more friction than the shipped model says."""

    FIELD_BYTES = 1
    TORQUE_ON, GOAL, POSITION, TEMPERATURE = (40, 1), (42, 2), (56, 2), (63, 1)
    GAIN_SCALE, FRICTION_SCALE = 0.7, 2
    kp, kd, ping_data = 17.8 * GAIN_SCALE, 0, b""

    def __init__(self, folder):
        plant = Plant("so101", SO101_JOINTS, [0.1, -1.7, 1.55, 1.1, 0, -0.8])
        plant.model.dof_frictionloss *= self.FRICTION_SCALE
        zeros = [2048, 1990, 2120, 2000, 2048, 2700]
        halves = [
            round(np.ptp(plant.model.joint(n).range) / 2 * COUNTS_PER_RAD) for n in SO101_JOINTS
        ]
        calibration = {
            name: {
                "id": index + 1,
                "drive_mode": int(name == "wrist_flex"),
                "homing_offset": 300 * index - 700,
                "range_min": zeros[index] - halves[index],
                "range_max": zeros[index] + halves[index],
            }
            for index, name in enumerate(SO101_JOINTS)
        }
        super().__init__(plant, calibration, zeros, [1, 1, 1, -1, 1, 1], folder)
        for entry in calibration.values():
            offset = entry["homing_offset"]
            self.store(entry["id"], (3, 2), 777)
            self.store(entry["id"], (9, 2), entry["range_min"])
            self.store(entry["id"], (11, 2), entry["range_max"])
            self.store(entry["id"], (31, 2), abs(offset) | (offset < 0) << 11)

    def take_request(self):
        if len(self.received) < 4 or len(self.received) < (size := 4 + self.received[3]):
            return None
        packet, self.received = self.received[:size], self.received[size:]
        assert packet[:2] == b"\xff\xff"
        assert sum(packet[2:]) % 256 == 255
        return packet[2], packet[4], packet[5:-1]

    @staticmethod
    def reply(servo, body):
        packet = bytes([servo, len(body) + 1]) + body
        return b"\xff\xff" + packet + bytes([~sum(packet) & 255])


class Leap(Bus):
    """Has the zero of each joint at half a turn. Its CRC is the maker's SDK's."""

    FIELD_BYTES = 2
    TORQUE_ON, GOAL, POSITION, TEMPERATURE = (64, 1), (116, 4), (132, 4), (146, 1)
    kp, kd, ping_data = 3, 0.1, (1210).to_bytes(2, "little") + b"\x2e"

    def __init__(self, folder):
        from dynamixel_sdk import PacketHandler  # noqa: PLC0415

        self.handler = PacketHandler(2.0)
        plant = Plant("leap", LEAP_JOINTS, [0.5, 0, 0.5, 0.5] * 3 + [0.5] * 4)
        ranges = [2048 + plant.model.joint(name).range * COUNTS_PER_RAD for name in LEAP_JOINTS]
        calibration = {
            name: {"id": index, "drive_mode": 0, "homing_offset": -5}
            | {"range_min": round(ranges[index][0]), "range_max": round(ranges[index][1])}
            for index, name in enumerate(LEAP_JOINTS)
        }
        super().__init__(plant, calibration, [2048] * 16, [1] * 16, folder)
        for servo in self.tables:
            self.store(servo, (11, 1), 5)
            self.store(servo, (20, 4), -5)

    def crc(self, packet):
        return self.handler.updateCRC(0, packet, len(packet)).to_bytes(2, "little")

    def take_request(self):
        if len(self.received) < 7 or len(self.received) < (size := 7 + number(self.received[5:7])):
            return None
        packet, self.received = self.received[:size], self.received[size:]
        assert packet[-2:] == self.crc(packet[:-2])
        return packet[4], packet[7], packet[8:-2]

    def reply(self, servo, body):
        packet = bytes([0xFF, 0xFF, 0xFD, 0, servo, len(body) + 3, 0, 0x55]) + body
        return packet + self.crc(packet)
