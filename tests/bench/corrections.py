"""Measures what 20 corrected episodes are worth, against the same further training without them.

The stand-in robot is panda_lift in Bullet. In `aside`, the cube lies far to the side of where it
did in training. In `camera`, the camera's calibration is 3.5 cm off, which the policy cannot see.
A script that knows the true pose takes over. Run it with `make bench-corrections`.
"""

import ctypes
import tempfile
from pathlib import Path

import mujoco
import numpy as np
from commands import landfall, parser_of, write
from numpy.typing import NDArray
from recipes import seeded, seeds_of
from tables import heading, row

from landfall import Phase, Runtime

EXPERIMENT = "panda_lift"
EPISODES, STEPS, FURTHER_SAMPLES = 20, 150, 500_000
# For each stand-in, its setting and the error of its camera in m.
STAND_INS: dict[str, tuple[str, list[float]]] = {
    "aside": ("events.place.y_m=[0.28, 0.36]", [0, 0, 0]),
    "camera": (
        "signals.object_pose.value=join(position(box) + join(0.025, 0.025, 0), orientation(box))",
        [0.025, 0.025, 0],
    ),
}


class SimulatedRobot:
    """The driver `sim` in lockstep, through the functions of landfall/driver.h."""

    def __init__(self, folder: Path, export: Path, seed: int, setting: str) -> None:
        """Starts an episode of the stand-in."""
        library = ctypes.CDLL(str(folder / "../lib/landfall/drivers/sim.so"))
        pointer, integer = ctypes.c_void_p, ctypes.c_int
        library.landfall_driver.restype = ctypes.POINTER(pointer)
        table = library.landfall_driver()
        start = ctypes.CFUNCTYPE(pointer, pointer, integer, pointer, pointer, ctypes.c_size_t)
        read = ctypes.CFUNCTYPE(integer, pointer, ctypes.c_char_p, pointer, integer, pointer)
        self._read = read(table[3])
        self._write = ctypes.CFUNCTYPE(integer, pointer, pointer)(table[4])
        self._close = ctypes.CFUNCTYPE(None, pointer)(table[5])
        words = [f"source={export}", "clock=lockstep", "engine=bullet", f"seed={seed}"]
        options = (ctypes.c_char_p * 5)(*map(str.encode, [*words, f"set={setting}"]))
        description, error = ctypes.create_string_buffer(256), ctypes.create_string_buffer(999)
        self._robot = start(table[1])(options, len(options), description, error, len(error))
        if not self._robot:
            raise RuntimeError(error.value.decode())

    def read(self, name: str, size: int) -> NDArray[np.float32]:
        """Returns a signal."""
        values, age_s = np.zeros(size, np.float32), ctypes.c_double()
        self._read(self._robot, name.encode(), values.ctypes.data, size, ctypes.byref(age_s))
        return values

    def write(self, commands: NDArray[np.void] | None) -> None:
        """Takes a step, with the motors off if there are no commands."""
        self._write(self._robot, None if commands is None else commands.ctypes.data)

    def close(self) -> None:
        """Frees the driver."""
        self._close(self._robot)


class Operator:
    """Takes over once the hand is low and beside the cube, and then finishes the lift."""

    def __init__(self, camera_error_m: list[float]) -> None:
        """Loads the arm's kinematics."""
        self._camera_error_m = np.array(camera_error_m)
        self._model = mujoco.MjModel.from_xml_path("configs/robots/panda/panda.xml")
        self._data = mujoco.MjData(self._model)
        self._has_taken_over, self._gripping_steps = False, 0
        self._cube: NDArray[np.float64] | None = None

    def action(self, inputs: dict[str, NDArray[np.float32]]) -> list[float] | None:
        """Returns the tool's step and the gripper's action, or None to leave them to the policy."""
        self._data.qpos[:7] = inputs["joint_pos"][:7]
        mujoco.mj_kinematics(self._model, self._data)
        tool = self._data.site_xpos[0]
        seen = inputs["object_pose"][:3] - self._camera_error_m
        self._cube = seen if self._cube is None else self._cube + 0.3 * (seen - self._cube)
        way = self._cube - tool
        beside = float(np.linalg.norm(way[:2]))
        self._has_taken_over |= way[2] > -0.13 and beside > 0.015
        if not self._has_taken_over:
            return None
        if self._gripping_steps or np.linalg.norm(way) < 0.012:
            self._gripping_steps += 1
        if self._gripping_steps > 12:
            way = inputs["command"] - tool
        elif beside > 0.012:
            way[2] += 0.06
        return [*np.clip(14 * way, -1, 1), -1 if self._gripping_steps else 1]


def record(folder: Path, export: Path, seed: int, log: Path, stand_in: str) -> None:
    """Runs one episode under the operator's eye."""
    setting, camera_error_m = STAND_INS[stand_in]
    robot, operator = SimulatedRobot(folder, export, seed, setting), Operator(camera_error_m)
    with Runtime(export, log=log, allow_unverified=True) as runtime:
        step, running = 0, 0
        while running < STEPS and runtime.phase <= Phase.RUNNING:
            inputs = {name: robot.read(name, one.size) for name, one in runtime.inputs.items()}
            if runtime.phase == Phase.RUNNING:
                running += 1
                if action := operator.action(inputs):
                    runtime.correct(action)
            commands = runtime.step(step * runtime.control_period_s, inputs)
            robot.write(None if runtime.phase == Phase.CHECKING else commands)
            step += 1
    robot.close()


def success_rates(programs: Path, first: Path, stand_in: str, out: Path) -> list[float]:
    """Scores the first policy, then its further training alone, and then that with corrections."""
    landfall(programs, "export", first, "--out", out / "export")
    logs = [out / f"{episode}.csv" for episode in range(EPISODES)]
    for episode, log in enumerate(logs):
        record(programs, out / "export", 1000 + episode, log, stand_in)
    corrected = out / "corrected.yaml"
    landfall(programs, "refine", first, *logs, "--out", corrected)
    alone = write(out / "alone.yaml", {"extends": corrected.name, "demonstrations": None})
    runs = [first]
    for experiment in [alone, corrected]:
        runs.append(out / experiment.stem)
        budget = f"--set=budget.samples={FURTHER_SAMPLES}"
        landfall(programs, "train", experiment, budget, "--out", runs[-1])
    where = ["--engine=bullet", f"--set={STAND_INS[stand_in][0]}", "--episodes=200", "--draws=0"]
    return [landfall(programs, "eval", run, *where)["success_rate"] for run in runs]


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__, with_runs=True)
    parser.add_argument("--seeds", type=int, choices=[1, 2, 3], default=3, help="how many")
    options = parser.parse_args()

    heading(
        "what differs from training",
        "seed",
        "success of the first policy",
        "after further training alone",
        "after further training with the corrections",
    )
    for stand_in, label, count in [
        ("aside", "the cube lies to the side", options.seeds),
        ("camera", "the camera's calibration is off", 1),
    ]:
        for trial, seed in enumerate(seeds_of(EXPERIMENT)[:count]):
            first = seeded(options.bin, options.runs.resolve(), EXPERIMENT, trial=trial).path
            with tempfile.TemporaryDirectory() as folder:
                rates = success_rates(options.bin, first, stand_in, Path(folder))
            row(label, seed, *(f"{rate:.1%}" for rate in rates))


if __name__ == "__main__":
    main()
