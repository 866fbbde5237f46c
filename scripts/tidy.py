"""Runs clang-tidy on every source file that has not already passed as it is now.

A pass is remembered under a hash of the file, the headers that it includes, its compiler flags
and the checks, so a warm run costs only what changed, in any checkout.
"""

import argparse
import functools
import hashlib
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The environment's g++ searches its include folder unasked, so CMake leaves it out.
LIBRARIES = f"-idirafter{Path(sys.prefix) / 'include'}"
# Parsing these takes most of a file's time, so they are precompiled. None is ours to check.
MESSAGES = [
    *("algorithm", "cmath", "filesystem", "functional", "map", "numbers", "span"),
    *("absl/status/status_macros.h", "absl/status/statusor.h", "absl/strings/str_format.h"),
    *("proto/experiment.pb.h", "proto/unit.pb.h"),
]
# By a macro that the compiler's command defines for the files that use them. The first match wins.
PRECOMPILED = {
    "GTEST_LINKED_AS_SHARED_LIBRARY": [*MESSAGES, "gmock/gmock.h"],
    "PROTOBUF_USE_DLLS": MESSAGES,
}


@functools.cache
def digest(path: Path) -> bytes:
    """Hashes a file, once."""
    return hashlib.sha256(path.read_bytes()).digest()


def dependencies(build: Path) -> dict[Path, list[Path]]:
    """Maps each object file to the files of the checkout and the build that went into it."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    locate = functools.cache(lambda name: (build / name).resolve())
    found = {}
    for block in listing.strip().split("\n\n"):
        heading, *lines = block.splitlines()
        paths = (locate(line.strip()) for line in lines)
        ours = [path for path in paths if path.is_relative_to(ROOT) or path.is_relative_to(build)]
        found[locate(heading.split(": #deps")[0])] = ours
    return found


def fingerprint(command: str, files: list[Path]) -> str:
    """Hashes all that decides the verdict on one source file."""
    # The command names the environment, and with it the versions of clang-tidy and every library.
    state = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", *files]:
        state.update(digest(path))
    return state.hexdigest()


def precompile(macro: str, build: Path, folder: Path) -> list[str]:
    """Returns the compiler flags that load the headers that go with `macro`."""
    header, compiled = folder / f"{macro}.h", folder / f"{macro}.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED[macro]))
    libgcc, sysroot = (
        subprocess.check_output(["g++", question], text=True).strip()
        for question in ("-print-libgcc-file-name", "-print-sysroot")
    )
    toolchain = [f"--gcc-install-dir={Path(libgcc).parent}", f"--sysroot={sysroot}", LIBRARIES]
    flags = ["-std=c++20", "-DNDEBUG", "-DPROTOBUF_USE_DLLS", "-fpch-instantiate-templates"]
    files = [f"-isystem{build / 'generated'}", "-xc++-header", str(header), "-o", str(compiled)]
    subprocess.run(["clang++-22", *toolchain, *flags, *files], check=True)
    # The targets differ in optimisation and in -fPIC, which changes nothing that is checked.
    return ["-include-pch", str(compiled), "-Xclang", "-fno-validate-pch"]


def check(source: Path, build: Path, stamp: Path, flags: list[str]) -> bool:
    """Prints the findings, or leaves `stamp` if there are none."""
    extra = [f"--extra-arg={flag}" for flag in [LIBRARIES, *flags]]
    command = ["clang-tidy", "--quiet", *extra, "-p", str(build), str(source)]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode == 0:
        stamp.touch()
    else:
        print(result.stdout or result.stderr, flush=True)
    return result.returncode == 0


def main() -> int:
    """Returns the exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a finished Ninja build")
    parser.add_argument("--cache", type=Path, required=True, help="where passes are remembered")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    inputs = dependencies(build)
    due = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if source.is_relative_to(build):
            continue
        files = inputs[(build / entry["output"]).resolve()]
        stamp = arguments.cache / fingerprint(entry["command"], files)
        if not stamp.exists():
            macro = next((macro for macro in PRECOMPILED if macro in entry["command"]), None)
            due.append((source, stamp, macro))

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        macros = {macro for _, _, macro in due if macro}
        headers = {macro: pool.submit(precompile, macro, build, Path(folder)) for macro in macros}
        checks = [
            pool.submit(check, source, build, stamp, headers[macro].result() if macro else [])
            for source, stamp, macro in due
        ]
        passed = [one.result() for one in checks]
    print(f"clang-tidy: checked {len(due)} changed files, {passed.count(False)} with findings")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
