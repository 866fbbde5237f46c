"""Prints docs/commands.md from the --help of the programs in the folder that it is given."""

import re
import subprocess
import sys
from pathlib import Path

HEAD = """\
# Commands

`make docs` writes this page from each `--help`. The exit status is 0 when done, 1 for a failed
run or verdict, and 2 for bad input. Results go to standard output, and progress to standard error.
"""


def help_of(folder: Path, command: str) -> str:
    """Returns it without the folder's name or trailing spaces."""
    program, *words = command.split()
    text = subprocess.check_output([folder / program, *words, "--help"], text=True)
    lines = text.replace(f"{folder}/", "").strip().splitlines()
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in lines))


def page(folder: Path) -> str:
    """Returns the Markdown."""
    listing = help_of(folder, "landfall").partition("SUBCOMMANDS:")[2].partition("\n\n")[0]
    commands = [f"landfall {name}" for name in re.findall(r"^  ([a-z-]+) ", listing, re.MULTILINE)]
    commands += ["landfall-learner", "landfall-worker", "landfall-drive", "landfall-device-check"]
    return HEAD + "".join(
        f"\n## {name}\n\n```\n{help_of(folder, name)}\n```\n" for name in commands
    )


if __name__ == "__main__":
    print(page(Path(sys.argv[1]).resolve()), end="")
