"""Tries the limits that the docs state, at each and just past it, in capped memory and time.

A function of a size writes an input into the working folder and returns the command that reads it.
The figures are copied from the docs, so that a change of either side shows.
"""

import contextlib
import json
import resource
import struct
import subprocess
import tempfile
import unittest
import zlib
from functools import partial
from pathlib import Path

from support import BIN

MIB = 1 << 20
TIMEOUT_S = 120
ARM = '<worldbody><body name="arm"><joint name="j"/><geom size="0.1"/></body></worldbody>'
BASE = """
robot: {model: arm.xml, kp: 1, kd: 0.1}
scene: {ground: none}
episode: {length_s: 0.1}
observations: {actor: {joint_pos: {}}}
rewards: {alive: {weight: 1}}
rollout: {envs: 4, steps: 4}
budget: {samples: 1}
"""
EYE = "signals: {eye: {type: depth_camera, width: #, height: #}}\nobservations: {actor: {eye: {}}}"
SIM = "--robot", "sim", "--option", "experiment=base.yaml", "--option", "clock=lockstep"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (2048 * MIB,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def run(program, *arguments):
    command = [BIN / program, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, timeout=TIMEOUT_S, preexec_fn=cap
    )


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text)


@contextlib.contextmanager
def working_folder():
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write("arm.xml", f"<mujoco>{ARM}</mujoco>")
        write("base.yaml", BASE)
        yield


def check(text=""):
    write("my.yaml", f"extends: base.yaml\n{text}\n")
    return "landfall", "check", "my.yaml"


def listed(item, count):
    return ", ".join(item.replace("#", str(i)) for i in range(count))


def key(template):
    return lambda n: check(template.replace("#", str(n)))


def items(template, item):
    return lambda n: check(template.replace("#", listed(item, n)))


def yaml_bytes(n):
    return check("#" * (n - len("extends: base.yaml\n\n")))


def yaml_levels(n):
    return check("x-deep: " + "[" * (n - 1) + "0" + "]" * (n - 1))


def yaml_values(n):
    # The root, three keys, their values and the first list's items make 1,006.
    copies, rest = divmod(n - 1006, 1000)
    return check(f"x-a: &a [{listed('0', 999)}]\nx-b: [{'*a, ' * copies}{'0, ' * rest}]")


def extended_files(n):
    for i in range(n - 1):
        write(f"{i}.yaml", "seed: 1")
    write("my.yaml", f"extends: [base.yaml, {listed('#.yaml', n - 1)}]")
    return "landfall", "check", "my.yaml"


def model_files(n):
    for i in range(n - 1):
        write(f"{i}.xml", "<mujoco><worldbody/></mujoco>")
    includes = "".join(f'<include file="{i}.xml"/>' for i in range(n - 1))
    write("arm.xml", f"<mujoco>{ARM}{includes}</mujoco>")
    return check()


def include_chain(n):
    write("arm.xml", f'<mujoco>{ARM}<include file="1.xml"/></mujoco>')
    for i in range(1, n):
        write(f"{i}.xml", f'<mujoco><include file="{i + 1}.xml"/></mujoco>')
    write(f"{n}.xml", "<mujoco><worldbody/></mujoco>")
    return check()


def model_bytes(n):
    model = f'<mujoco>{ARM}<include file="part.xml"/></mujoco>'
    write("arm.xml", model.ljust(MIB))
    write("part.xml", "<mujoco><worldbody/></mujoco>".ljust(n - MIB))
    return check()


def urdf(n, parent_of):
    mass = '<mass value="1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/>'
    links = (f'<link name="l{i}"><inertial>{mass}</inertial></link>' for i in range(n))
    joints = (
        f'<joint name="j{i}" type="{"continuous" if i == 1 else "fixed"}">'
        f'<parent link="l{parent_of(i)}"/><child link="l{i}"/></joint>'
        for i in range(1, n)
    )
    write("arm.urdf", f'<robot name="arm">{"".join([*links, *joints])}</robot>')
    return check("robot: {model: arm.urdf}")


def urdf_links(n):
    return urdf(n, lambda _: 0)


def urdf_depth(n):
    return urdf(n + 1, lambda i: i - 1)


def reward(value, text=""):
    return check(f"{text}\nrewards: {{r: {{type: expression, weight: 1, value: '{value}'}}}}")


def letters(n):
    return reward(("1+" * (n // 2 - 1)).ljust(n - 1) + "1")


def nested_functions(n):
    return reward("sum(" * n + "1" + ")" * n)


def nested_signals(n):
    chain = ", ".join(f"s{i + 1}: s{i} + 1" for i in range(1, n))
    return reward(f"s{n}", f"signals: {{s1: 1, {chain}}}")


def vector(n):
    parts = ["row"] * (n // 128) + ["1"] * (n % 128)
    return reward(f"sum(join({', '.join(parts)}))", f"signals: {{row: 'join({listed('1', 128)})'}}")


def batch(envs, steps, width=1):
    network = f"network: {{actor: [{width}], critic: [{width}]}}"
    return check(f"rollout: {{envs: {envs}, steps: {steps}}}\n{network}")


def states(envs):
    eye = EYE.replace("#", "32")
    return check(f"rollout: {{envs: {envs}, steps: 1}}\nnetwork: {{convolutions: []}}\n{eye}")


def shard(envs):
    history = "observations: {actor: {joint_pos: {frames: 256}}}"
    return check(f"rollout: {{envs: {envs}, shard_envs: {envs}, steps: 127}}\n{history}")


def parameters(n):
    # With one input and one output, layers of a and b have 2a + (a + 2)b + 1.
    rest = n - (2 * 2048 + 2050 * 1940 + 1) - 1
    a = next(a for a in range(10, 2049) if (rest - 2 * a) % (a + 2) == 0)
    return check(f"network: {{actor: [2048, 1940], critic: [{a}, {(rest - 2 * a) // (a + 2)}]}}")


def demonstrations(count, size=0):
    for i in range(count):
        rows = "time_s,joint_pos.j,target.j,note\n" + "".join(
            f"{row / 50},0,0,".ljust(1023, "x") + "\n" for row in range(max(1, size // 1024 - 1))
        )
        write(f"logs/{i}.csv", rows.ljust(size, "\n"))
    return check("demonstrations: {logs: logs}")


def demonstration_bytes(n):
    demonstrations(2, n // 2)
    with Path("logs/0.csv").open("a") as log:
        log.write("\n" * (n % 2))
    return check("demonstrations: {logs: logs}")


def log_line(n):
    """The joint rests at its target, which any damping explains."""
    rows = [f"{i / 50},0,0," for i in range(200)]
    rows[100] = rows[100].ljust(n, "x")
    write("log.csv", "\n".join(["time_s,target.j,joint_pos.j,note", *rows, ""]))
    write("rig.yaml", "extends: base.yaml\nrandomizers: {joint_damping: {range: [0, 1]}}")
    return "landfall", "identify", "rig.yaml", "log.csv", "--threads", 1


def frames(n):
    def chunk(data):
        return struct.pack(">I", len(data) - 4) + data + struct.pack(">I", zlib.crc32(data))

    head = b"IHDR" + struct.pack(">IIBBBBB", 4, 4, 16, 0, 0, 0, 0)
    Path("frames").mkdir()
    for i in range(n):
        pixels = zlib.compress((b"\0" + struct.pack(">H", 1000 + i % 3) * 4) * 4)
        chunks = b"".join(map(chunk, [head, b"IDAT" + pixels, b"IEND"]))
        Path(f"frames/{i}.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunks)
    return "landfall", "depth-noise", "frames", "--width", 4


def targets(n):
    """The 99 joints that have no column count too."""
    shape = '<geom size="0.1" contype="0" conaffinity="0"/>'
    bodies = "".join(f'<body><joint name="j{i}"/>{shape}</body>' for i in range(100))
    write("arm.xml", f"<mujoco><worldbody>{bodies}</worldbody></mujoco>")
    write("moves.csv", "time_s,j0\n" + "".join(f"{i},0\n" for i in range(n // 100)))
    return "landfall-drive", "moves.csv", *SIM, "--log", "log.csv", "--length-s", 0.1


# The input, a size that is allowed, one that is not, and what the refusal must say.
LIMITS = {
    "yaml_bytes": (yaml_bytes, MIB, MIB + 1, "my.yaml.* 1048577 bytes.* 1048576"),
    "yaml_levels": (yaml_levels, 32, 33, "my.yaml:2: .*nested.* 32"),
    "yaml_keys": (items("x-wide: {#}", "k#: 0"), 2000, 2001, "my.yaml:2: .*2,000 keys"),
    "yaml_values": (yaml_values, 100_000, 100_001, "my.yaml:3: .*100,000 values"),
    "extended_files": (extended_files, 32, 33, "my.yaml:1: extends: .*32 files"),
    "model_files": (model_files, 4096, 4097, "base.yaml:2: robot.model: .*4,?096 files"),
    "include_chain": (include_chain, 100, 101, "base.yaml:2: robot.model: .*100 of"),
    "model_bytes": (model_bytes, 128 * MIB, 128 * MIB + 1, "base.yaml:2: robot.model: .*128 MiB"),
    "urdf_links": (urdf_links, 2000, 2001, "arm.urdf.* 2,?001 links.* 2,?000"),
    "urdf_depth": (urdf_depth, 200, 201, "arm.urdf.*'l201'.* 200"),
    "letters": (letters, 4096, 4097, "my.yaml:3: rewards.r.value.* 4,?096"),
    "nested_functions": (nested_functions, 32, 33, "my.yaml:3: rewards.r.value.* 32 deep"),
    "nested_signals": (nested_signals, 32, 33, "my.yaml:.* 32 deep"),
    "vector": (vector, 16_384, 16_385, "my.yaml:3: rewards.r.value.* 16,?384 values"),
    "envs": (partial(batch, steps=4), 262_144, 262_145, "my.yaml:2: rollout.envs.* 262,?144"),
    # These three are within 1% or so, since the size of a state is not promised.
    "states": (states, 247_000, 252_000, "my.yaml:2: rollout.envs.* MiB of states.* 1,?024"),
    "batch": (partial(batch, steps=4096), 52_000, 52_500, "my.yaml:2: rollout.envs.* 4,?096"),
    "shard": (shard, 985, 1000, "my.yaml:2: rollout.shard_envs.* 129 MiB.* 128"),
    "layers": (items("network: {actor: [#]}", "8"), 8, 9, "my.yaml:2: network.actor.* 9 .* 8"),
    "width": (key("network: {actor: [#]}"), 2048, 2049, "my.yaml:2: network.actor.* 2,?048"),
    "parameters": (parameters, 4_000_000, 4_000_001, "my.yaml:2: network.*4,000,001.*4,000,000"),
    # With their outputs, the two networks have 4,000 units.
    "units": (partial(batch, steps=1000, width=1999), 2000, 2001, "my.yaml:3: .*2,000,000"),
    "image_side": (key(EYE), 128, 129, "my.yaml:2: signals.eye.(width|height).* 128"),
    "demonstrations": (demonstrations, 4096, 4097, "my.yaml:2: demonstrations.logs.*4,096 logs"),
    "demonstration_bytes": (demonstration_bytes, 128 * MIB, 128 * MIB + 1, "my.yaml:2: .*128 MiB"),
    "log_line": (log_line, MIB, MIB + 1, "log.csv:10[12]: .*1 MiB"),
    "fewest_frames": (frames, 10, 9, "frames has 9 .* 10 to 10,?000"),
    "most_frames": (frames, 10_000, 10_001, "frames has 10,?001 .* 10 to 10,?000"),
    "targets": (targets, 10**8, 10**8 + 100, "moves.csv:1000002: .*100,000,000 targets"),
}


class LimitsTest(unittest.TestCase):
    def setUp(self):
        self.enterContext(working_folder())

    def assert_accepted(self, result):
        self.assertEqual(result.returncode, 0, result.stderr)

    def assert_refused(self, result, pattern):
        self.assertEqual(result.returncode, 2, result.stderr)
        self.assertRegex(result.stderr, pattern)

    def start_learner(self):
        command = [BIN / "landfall-learner", "--listen", "127.0.0.1:0", "--data-dir", "data"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        learner = subprocess.Popen([*command, "--json"], preexec_fn=cap, **pipes)  # noqa: PLW1509
        self.enterContext(learner)
        self.addCleanup(learner.kill)
        return json.loads(learner.stdout.readline())["listen"]

    def test_each_is_accepted_at_its_limit_and_refused_past_it(self):
        for name, (make, allowed, refused, pattern) in LIMITS.items():
            for size in allowed, refused:
                with self.subTest(name, size=size), working_folder():
                    result = run(*make(size))
                    if size == allowed:
                        self.assert_accepted(result)
                    else:
                        self.assert_refused(result, pattern)

    def test_a_sweep_has_1000_combinations(self):
        submit = "landfall", "submit", "base.yaml", "--learner", self.start_learner()
        # Queueing them takes minutes, so they have a mistake that is found after the count.
        sweeps = f"--sweep=seed={listed('#', 500)}", "--sweep=ppo.epochs=1,0"
        self.assert_refused(run(*submit, *sweeps), "ppo.epochs: must be")
        sweeps = f"--sweep=seed={listed('#', 143)}", f"--sweep=ppo.epochs={listed('1#', 7)}"
        self.assert_refused(run(*submit, *sweeps), "--sweep: .*1,?000 combinations")

    def test_no_run_is_too_long_to_be_read_again(self):
        term = "{type: expression, value: *long}"
        check(
            f"x-long: &long '{'0'.ljust(4090)}+0'\nsignals: {{{listed('s#: *long', 64)}}}\n"
            f"measures: {{{listed(f'm#: {term}', 64)}}}\n"
            f"terminations: {{{listed(f't#: {term}', 64)}}}\n"
            f"rewards: {{{listed('r#: {type: expression, weight: 1, value: *long}', 100)}}}"
        )
        trained = run("landfall", "train", "my.yaml", "--out", "run", "--threads", 1)
        self.assert_refused(trained, "my.yaml.*1048576")

    def test_the_largest_model_with_the_largest_demonstrations(self):
        model_bytes(128 * MIB)
        demonstration_bytes(128 * MIB)
        result = run("landfall", "submit", "my.yaml", "--learner", self.start_learner())
        self.assert_accepted(result)


if __name__ == "__main__":
    unittest.main()
