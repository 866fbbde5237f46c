"""Writes the irregular meshes of panda_lift_lumps: python scripts/make_lumps.py configs/objects."""

import math
import random
import sys
from pathlib import Path

COUNT = 15
RINGS, SECTIONS = 8, 12


def lump(seed: int) -> str:
    """Returns an OBJ of an ellipsoid of 3 to 6 cm with bumps and dents, in m."""
    draw = random.Random(seed)
    sides = [draw.uniform(0.017, 0.026), draw.uniform(0.015, 0.022), draw.uniform(0.016, 0.023)]
    bumps = [([draw.gauss(0, 1) for _ in range(3)], draw.uniform(-0.35, 0.3)) for _ in range(8)]
    lines = []
    # Each pole is one vertex.
    for ring in range(RINGS + 1):
        for section in range(SECTIONS if 0 < ring < RINGS else 1):
            down, around = math.pi * ring / RINGS, math.tau * section / SECTIONS
            way = [
                math.sin(down) * math.cos(around),
                math.sin(down) * math.sin(around),
                math.cos(down),
            ]
            radius = 1.0
            for axis, height in bumps:
                cosine = sum(a * b for a, b in zip(axis, way, strict=True)) / math.hypot(*axis)
                radius += height * math.exp(5 * (cosine - 1))
            point = [radius * side * part for side, part in zip(sides, way, strict=True)]
            # A flat base keeps it from rolling away.
            point[2] = max(point[2], -0.7 * sides[2])
            lines.append("v {:.4f} {:.4f} {:.4f}".format(*point))

    def vertex(ring: int, section: int) -> int:
        if ring in {0, RINGS}:
            return 1 if ring == 0 else 2 + (RINGS - 1) * SECTIONS
        return 2 + (ring - 1) * SECTIONS + section % SECTIONS

    for ring in range(RINGS):
        for section in range(SECTIONS):
            steps = [(0, 0), (1, 0), (1, 1), (0, 1)]
            corners = dict.fromkeys(vertex(ring + down, section + on) for down, on in steps)
            lines.append("f " + " ".join(map(str, corners)))
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    for number in range(COUNT):
        (Path(sys.argv[1]) / f"lump{number:02}.obj").write_text(lump(number))
