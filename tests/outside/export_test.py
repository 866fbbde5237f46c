"""Holds ONNX Runtime and the C runtime to the worker, from an export's files alone."""

import ctypes
import json
import unittest
from pathlib import Path

import gymnasium
import numpy as np
import onnx
import onnxruntime
from support import BIN, new_folder, random_export

TOLERANCE = 1e-4


class Options(ctypes.Structure):
    _fields_ = (
        ("size", ctypes.c_size_t),
        ("joint_names", ctypes.POINTER(ctypes.c_char_p)),
        ("joint_count", ctypes.c_int),
        ("limit_scale", ctypes.c_float),
        ("soft_start_s", ctypes.c_float),
        ("log_path", ctypes.c_char_p),
        ("log_waits", ctypes.c_int),
        ("robot", ctypes.c_void_p),
        ("dry_run", ctypes.c_int),
        ("allow_unverified", ctypes.c_int),
        ("recorded", ctypes.c_void_p),
        ("recorded_count", ctypes.c_int),
    )


def read_steps(policy, text):
    """Yields each step's number in its episode, its inputs and its targets."""
    for row in np.loadtxt(text.splitlines(), dtype=np.float32):
        inputs, at = {}, 1
        for name, about in policy["inputs"].items():
            if name != "state":
                inputs[name] = row[at : at + about["size"]]
                at += about["size"]
        yield row[0], inputs, row[at:]


def onnx_error(export, policy, steps):
    session = onnxruntime.InferenceSession(export / "policy.onnx")
    names = list(policy["outputs"])
    by_kind = {about["kind"]: name for name, about in policy["outputs"].items()}
    worst = 0
    for number, inputs, targets in steps:
        if number == 0:
            state = np.zeros((2, policy["state_size"]), np.float32)
        # The first of the batch is another robot, which must not matter.
        feed = {name: np.stack([values + 0.1, values]) for name, values in inputs.items()}
        outputs = dict(zip(names, session.run(names, feed | {"state": state}), strict=True))
        state = outputs["next_state"]
        ours = [outputs[by_kind[mode]][1, i] for i, mode in enumerate(policy["joint_modes"])]
        if policy["actuators"]:
            ours.extend(outputs[by_kind.get("force") or by_kind["control"]][1])
        worst = np.maximum(worst, np.abs(np.array(ours) - targets).max())
    return worst


def runtime_error(export, policy, steps, shuffled):
    landfall = ctypes.CDLL(BIN.parent / "lib/liblandfall.so")
    landfall.landfall_open.restype = ctypes.c_void_p
    own = policy["joints"] + policy["actuators"]
    order = np.roll(np.arange(len(own)), 1)[::-1] if shuffled else np.arange(len(own))
    names = (ctypes.c_char_p * len(own))(*[own[i].encode() for i in order])
    options = Options(ctypes.sizeof(Options), names, len(own), 1, -1, dry_run=1)
    opened = landfall.landfall_open(bytes(export), ctypes.byref(options), None, ctypes.c_size_t())
    runtime = ctypes.c_void_p(opened)
    assert runtime
    ours = np.zeros(len(own), np.float32)
    worst = 0
    for number, inputs, targets in steps:
        if number == 0:
            landfall.landfall_reset(runtime)
        for name, values in inputs.items():
            by_joint = policy["inputs"][name]["frame"] == "joints"
            mine = values[order[order < len(values)]] if by_joint else values
            arguments = name.encode(), mine.ctypes, len(mine), ctypes.c_double()
            assert landfall.landfall_set_input(runtime, *arguments) == 0
        landfall.landfall_infer(runtime, ours.ctypes)
        worst = np.maximum(worst, np.abs(ours - targets[order]).max())
    landfall.landfall_close(runtime)
    return worst


def errors(export, recorded):
    """The greatest differences from the worker: ONNX's, and the runtime's in two joint orders."""
    policy = json.loads((export / "policy.json").read_text())
    steps = list(read_steps(policy, recorded))
    assert len(steps) == 1000
    in_runtime = [runtime_error(export, policy, steps, shuffled) for shuffled in (False, True)]
    return onnx_error(export, policy, steps), *in_runtime


class ParityTest(unittest.TestCase):
    def agree(self, config, *overrides):
        folder = new_folder(self)
        recorded = random_export(folder, config, *overrides)
        onnx.checker.check_model(folder / "export/policy.onnx", full_check=True)
        for error in errors(folder / "export", recorded):
            self.assertLess(error, TOLERANCE)
        return folder / "export"

    def test_shipped_configs(self):
        for config in sorted(Path("configs").glob("*.yaml")):
            with self.subTest(config.stem):
                self.agree(config)

    def test_gymnasium_configs(self):
        for name, config in (("HalfCheetah", "half_cheetah"), ("Hopper", "hopper"), ("Ant", "ant")):
            model = gymnasium.make(f"{name}-v5").unwrapped.fullpath
            # Their torques are in the hundreds, where a float's last digit is near the tolerance.
            with self.subTest(config):
                file = f"configs/gymnasium/{config}.yaml"
                self.agree(file, f"robot.model={model}", "control.action_scale=10")

    def test_mixed_modes_and_a_free_tool(self):
        modes = "control.velocity_joints=F*_calf_joint", "control.torque_joints=R*_calf_joint"
        self.agree("configs/go2_walk.yaml", *modes, "control.filter_ms=30")
        self.agree("configs/ur5e_reach.yaml", "control.tool_rotation=free")

    def test_every_activation_and_layer_norm(self):
        self.agree(
            "configs/go2_walk.yaml",
            "network={activation: silu, layer_norm: true}",
            "observations.actor.joint_sin_cos={}",
        )
        self.agree("configs/go2_adapt.yaml", "network.activation=tanh", "teacher.latent=4")

    def test_convolutions_are_stored_as_tensorrt_needs(self):
        export = self.agree("configs/panda_reach_rgb.yaml", "network.activation=relu")
        graph = onnx.load(export / "policy.onnx").graph
        shapes = {tensor.name: list(tensor.dims) for tensor in graph.initializer}
        convolutions = [node for node in graph.node if node.op_type == "Conv"]
        self.assertEqual([shapes[node.input[1]][2:] for node in convolutions], [[4, 4], [3, 3]])
        self.assertEqual(shapes[convolutions[0].input[1]][1], 3)
        stated = [onnx.helper.get_node_attr_value(node, "kernel_shape") for node in convolutions]
        self.assertEqual(stated, [[4, 4], [3, 3]])

    def test_the_description_and_golden_values_fit_the_graph(self):
        export = self.agree("configs/go2_walk.yaml", "safety.damping_scale=2.5")
        policy = json.loads((export / "policy.json").read_text())
        session = onnxruntime.InferenceSession(export / "policy.onnx")
        sizes = {"joint_pos": 12, "joint_vel": 12, "base_ang_vel": 3, "base_quat": 4, "command": 3}
        self.assertEqual(
            {tensor.name: tensor.shape[1] for tensor in session.get_inputs()},
            sizes | {"state": policy["state_size"]},
        )
        self.assertEqual(policy["joints"][:2], ["FL_hip_joint", "FL_thigh_joint"])
        self.assertEqual(policy["default_pose"][:3], [0.1, 0.8, -1.5])
        self.assertEqual((policy["kp"], policy["kd"]), ([25] * 12, [0.5] * 12))
        self.assertEqual((policy["control_period_s"], policy["action_latency_ms"]), (0.02, [0, 2]))
        self.assertEqual(policy["inputs"]["base_ang_vel"]["unit"], "rad/s")
        self.assertEqual(policy["inputs"]["base_ang_vel"]["frame"], "base")
        self.assertIn("w x y z", policy["inputs"]["base_quat"]["frame"])
        self.assertEqual(policy["safety"]["damping_scale"], 2.5)
        self.assertEqual(policy["gate"], {"verdict": "not run", "passed": False})

        state = np.zeros((1, policy["state_size"]), np.float32)
        steps = json.loads((export / "golden.json").read_text())["steps"]
        self.assertGreater(len(steps), 10)
        for step in steps:
            feed = {name: np.float32([values]) for name, values in step["inputs"].items()}
            target, state = session.run(["joint_target", "next_state"], feed | {"state": state})
            np.testing.assert_allclose(target[0], step["outputs"]["joint_target"], atol=TOLERANCE)
