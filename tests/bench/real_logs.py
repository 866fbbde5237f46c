"""Fits two shipped rigs to public recordings of real hardware.

Example: python tests/bench/real_logs.py --logs ../shared/data/real_logs
"""

import tempfile
from pathlib import Path

from commands import Json, landfall, parser_of
from tables import heading, row

# The double pendulum's mass moments as its makers publish them, in kg m.
PUBLISHED = {"m2_r2": 0.1812, "m1_r1_plus_m2_l1": 0.2411}


def main() -> None:
    """Prints a Markdown table for each robot."""
    parser = parser_of(__doc__)
    parser.add_argument("--logs", type=Path, required=True, help="the folder of both data sets")
    options = parser.parse_args()

    def identify(rig: str, log: str, *flags: str) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            words = f"rigs/{rig}", options.logs / log, f"--out={folder}/fit.yaml", *flags
            return landfall(options.bin, "identify", *words)

    errors = identify("go2_in_air", "iit_go2_in_air/traj_0.csv", "--actuator-network")["validation"]
    heading("model", "RMSE of the joint positions")
    for label, key in [
        ("before the fit", "rmse_before"),
        ("after the fit", "rmse_after"),
        ("after a fit with `--actuator-network`", "rmse_with_network"),
    ]:
        row(label, f"{1000 * errors[key]:.1f} mrad")

    heading("recording", *(f"`{name}`, against the published value" for name in PUBLISHED))
    for name, label in [("trajectory_02", ""), ("trajectory_00", ", which has one frequency")]:
        moments = identify("double_pendulum", f"dfki_double_pendulum/{name}.csv")["derived"]
        cells = (
            f"{moment['value'] / PUBLISHED[moment['name']] - 1:+.1%}"
            + ("" if moment["determined"] else ", reported as poorly determined")
            for moment in moments
        )
        row(f"`{name}`{label}", *cells)


if __name__ == "__main__":
    main()
