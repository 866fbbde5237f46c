"""Writes the motion clip that g1_track follows by default: the G1 squats, rises and waves.

Example: python scripts/make_clip.py > configs/motions/g1_squat_and_wave.csv
"""

import csv
import math
import sys

RATE_HZ, LENGTH_S = 20, 6
# From the pelvis to the hip's axis, from there to the knee, to the ankle and to the sole, in m.
HIP_M, THIGH_M, SHIN_M, FOOT_M = 0.1027, 0.3366, 0.3, 0.0526
LEG = ["hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "ankle_roll"]
ARM = [f"shoulder_{axis}" for axis in ("pitch", "roll", "yaw")] + ["elbow"]
WRIST = [f"wrist_{axis}" for axis in ("roll", "pitch", "yaw")]


def bump(time_s: float, start_s: float, end_s: float) -> float:
    """Rises smoothly from 0 to 1 and falls back between two times."""
    share = min(1.0, max(0.0, (time_s - start_s) / (end_s - start_s)))
    return math.sin(math.pi * share) ** 2


def pose_at(time_s: float) -> dict[str, float]:
    """Returns a row of the clip. The feet stay flat and in place."""
    squat = bump(time_s, 0.3, 2.8)
    wave = min(1.0, 2 * bump(time_s, 2.8, 5.9))
    thigh, shin, lean = 0.2 + 0.65 * squat, 0.22 + 0.45 * squat, 0.3 * squat
    row = {
        "time_s": time_s,
        "base_pos.x": SHIN_M * math.sin(shin) - THIGH_M * math.sin(thigh) + HIP_M * math.sin(lean),
        "base_pos.y": 0.0,
        "base_pos.z": FOOT_M
        + SHIN_M * math.cos(shin)
        + THIGH_M * math.cos(thigh)
        + HIP_M * math.cos(lean),
        "base_quat.w": math.cos(lean / 2),
        "base_quat.x": 0.0,
        "base_quat.y": math.sin(lean / 2),
        "base_quat.z": 0.0,
    }
    joints = {"waist_yaw": -0.2 * wave, "waist_roll": 0.0, "waist_pitch": 0.0}
    for side, outwards, waving in (("left", 1, 0.0), ("right", -1, wave)):
        leg = [-thigh - lean, 0, 0, thigh + shin, -shin, 0]
        swing = 0.5 * waving * math.sin(2 * math.pi * time_s)
        arm = [0.2 - 1.3 * squat - 1.6 * waving, outwards * (0.25 + 0.4 * waving), swing]
        arm += [0.9 + 0.3 * squat - 1.0 * waving, 0, 0, 0]
        names = [f"{side}_{joint}" for joint in LEG + ARM + WRIST]
        joints.update(zip(names, leg + arm, strict=True))
    return row | {f"{name}_joint": angle for name, angle in joints.items()}


def main() -> None:
    """Prints the clip as CSV."""
    rows = [pose_at(step / RATE_HZ) for step in range(RATE_HZ * LENGTH_S + 1)]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(rows[0])
    writer.writerows([f"{round(value, 4) + 0.0:g}" for value in row.values()] for row in rows)


if __name__ == "__main__":
    main()
