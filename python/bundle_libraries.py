"""Copies the libraries that the extension module needs into its package, under private names.

The package shares a process with other builds of MuJoCo, Protobuf and libstdc++. The dynamic linker
would take a library of the same name for ours, and it unifies some C++ symbols across the whole
process, whatever their library. So both the files and every symbol that they define are renamed.
"""

import argparse
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PATCHELF = Path(sys.executable).with_name("patchelf")
# Exceptions need a process to have one unwinder.
FROM_THE_SYSTEM = {"libgcc_s.so.1"}


def output(*command: str | Path) -> str:
    """Runs a command that must succeed."""
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def needed_by(binary: Path) -> list[str]:
    """Returns the names of the libraries that it links."""
    return output(PATCHELF, "--print-needed", binary).split()


def find_libraries(module: Path, folders: list[Path]) -> dict[str, Path]:
    """Maps each library that the module needs, directly or not, to its file in one of `folders`."""
    found: dict[str, Path] = {}
    unread = [module]
    while unread:
        for name in set(needed_by(unread.pop())) - found.keys() - FROM_THE_SYSTEM:
            # The folders lack only the C library.
            if file := next((f / name for f in folders if (f / name).exists()), None):
                found[name] = file
                unread.append(file)
    return found


def defined_symbols(library: Path) -> set[str]:
    """Returns the names of its functions and variables, without their versions."""
    listing = output("nm", "--dynamic", "--defined-only", library)
    return set(re.findall(r"^\w+ [^A] ([^@\s]+)", listing, re.MULTILINE))


def private_name(library: str) -> str:
    """Returns the name of a library's file in the package."""
    return library.replace(".so", "-landfall.so", 1)


def main() -> None:
    """Replaces the package's module with one that uses the copies."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module", type=Path, help="the module as it was built")
    parser.add_argument("package", type=Path, help="the installed package's folder")
    parser.add_argument("folders", type=Path, nargs="+", help="where the libraries are")
    arguments = parser.parse_args()
    libraries = find_libraries(arguments.module, arguments.folders)
    symbols = set().union(*map(defined_symbols, libraries.values()))
    (arguments.package / "libraries").mkdir(exist_ok=True)
    copies = {
        arguments.package / "libraries" / private_name(name): file
        for name, file in libraries.items()
    }
    copies[arguments.package / arguments.module.name] = arguments.module
    with tempfile.NamedTemporaryFile("w") as renames:
        renames.writelines(f"{symbol} landfall.{symbol}\n" for symbol in sorted(symbols))
        renames.flush()
        for copy, original in copies.items():
            shutil.copyfile(original, copy)
            output("strip", "--strip-unneeded", copy)
            output(PATCHELF, "--rename-dynamic-symbols", renames.name, copy)
            changes = ["--set-soname", copy.name]
            for name in libraries.keys() & needed_by(copy):
                changes += ["--replace-needed", name, private_name(name)]
            output(PATCHELF, *changes, copy)
            output(PATCHELF, "--set-rpath", "$ORIGIN:$ORIGIN/libraries", copy)


if __name__ == "__main__":
    main()
