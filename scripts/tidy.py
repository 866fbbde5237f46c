"""Runs clang-tidy on every translation unit that has not already passed as it is now.

A pass is remembered under a hash of the file, the headers that it includes, its compiler flags
and the checks, so a warm run costs only what changed, in any checkout.
"""

import argparse
import functools
import hashlib
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@functools.cache
def digest(path: Path) -> bytes:
    """Hashes a file, once. A unity file names the checkout, which must not count."""
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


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
    # The command names the environment, and with it the version of every library.
    state = hashlib.sha256(command.replace(str(ROOT), "").encode())
    for path in [ROOT / ".clang-tidy", ROOT / "scripts/environment.yml", *files]:
        state.update(digest(path))
    return state.hexdigest()


def check(source: Path, build: Path, stamp: Path, flags: list[str]) -> bool:
    """Prints the findings, or leaves `stamp` if there are none."""
    extra = [f"--extra-arg={flag}" for flag in flags]
    config = f"--config-file={ROOT / '.clang-tidy'}"
    command = ["clang-tidy", "--quiet", config, *extra, "-p", str(build), str(source)]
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
    parser.add_argument("--target", help="check only the sources of this CMake target")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("flags", nargs="*", help="what Clang needs to find the libraries")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    arguments.cache.mkdir(parents=True, exist_ok=True)

    inputs = dependencies(build)
    due = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        # A unity build's files are generated too, but they only include ours.
        if (
            "landfall_proto" in entry["output"]
            or source.name == "version.cc"
            or source.suffix == ".c"
        ):
            continue
        if arguments.target and f"{arguments.target}.dir" not in Path(entry["output"]).parts:
            continue
        files = inputs[(build / entry["output"]).resolve()]
        stamp = arguments.cache / fingerprint(entry["command"], files)
        if not stamp.exists():
            due.append((source, stamp))

    with ThreadPoolExecutor(arguments.jobs) as pool:
        checks = [
            pool.submit(check, source, build, stamp, arguments.flags) for source, stamp in due
        ]
        passed = [one.result() for one in checks]
    print(f"clang-tidy: checked {len(due)} changed units, {passed.count(False)} with findings")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
