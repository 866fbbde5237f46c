"""Times the Go2's physics steps in MuJoCo's Python package and in MuJoCo Warp, on one CPU thread.

Both take the steps that `landfall-bench-lanes` left in a run's folder, with the nominal model.

Example: python tests/bench/peers/stepping_peer.py RUN
"""

import argparse
import contextlib
import importlib.metadata
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path

import mujoco
import mujoco_warp
import numpy as np
import warp
import yaml
from go2_physics import JOINTS, STATE_SIZE, Array, build_spec
from mujoco import rollout

REPEATS = 5
STATES = 2048


def microseconds(step: Callable[[], object], prepare: Callable[[], None] = lambda: None) -> float:
    """Returns the median time for each state. A first call, which may compile, does not count."""
    times = []
    for _ in range(1 + REPEATS):
        prepare()
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    return 1e6 * statistics.median(times[1:]) / STATES


def in_mujoco(model: mujoco.MjModel, states: Array, warmstart: Array, forces: Array) -> float:
    """Steps with `mujoco.rollout`, whose loop is in C++."""
    data = mujoco.MjData(model)
    spec = mujoco.mjtState.mjSTATE_QFRC_APPLIED
    return microseconds(
        lambda: rollout.rollout(
            model, data, states, forces[:, None], control_spec=spec, initial_warmstart=warmstart
        )
    )


def in_warp(model: mujoco.MjModel, states: Array, warmstart: Array, forces: Array) -> float:
    """Steps all states as the worlds of one batch."""
    # Warp has no midphase, and refuses the flag that disables it.
    model.opt.disableflags &= ~mujoco.mjtDisableBit.mjDSBL_MIDPHASE.value
    with warp.ScopedDevice("cpu"):
        batched = mujoco_warp.put_model(model)
        data = mujoco_warp.make_data(model, nworld=STATES, nconmax=24, njmax=96)

        def prepare() -> None:
            data.qpos.assign(states[:, 1 : 1 + model.nq].astype(np.float32))
            data.qvel.assign(states[:, 1 + model.nq :].astype(np.float32))
            data.qacc_warmstart.assign(warmstart.astype(np.float32))
            data.qfrc_applied.assign(forces.astype(np.float32))

        return microseconds(lambda: mujoco_warp.step(batched, data), prepare)


def main() -> None:
    """Prints the microseconds that a step takes in each."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run", type=Path)
    run = parser.parse_args().run
    spec = build_spec(yaml.safe_load((run / "experiment.yaml").read_text()), run)
    for actuator in spec.actuators:
        spec.delete(actuator)
    model = spec.compile()
    steps = np.fromfile(run / "steps.f64").reshape(-1, STATE_SIZE + model.nv + JOINTS)
    steps = steps[np.linspace(0, len(steps) - 1, STATES, dtype=int)]
    states, warmstart, torques = np.split(steps, [STATE_SIZE, STATE_SIZE + model.nv], axis=1)
    forces = np.hstack([np.zeros((STATES, model.nv - JOINTS)), torques])
    inputs = [np.ascontiguousarray(values) for values in [states, warmstart, forces]]
    with contextlib.redirect_stdout(sys.stderr):
        times = {"mujoco": in_mujoco(model, *inputs), "mujoco-warp": in_warp(model, *inputs)}
    versions = {name: importlib.metadata.version(name) for name in times}
    print(json.dumps({"step_us": times, "versions": versions}))


if __name__ == "__main__":
    main()
