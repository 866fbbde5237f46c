"""Times a step of the runtime, with go2_walk's policy and the safety layer.

Example: python tests/bench/runtime_step.py --bin build/bin --runs build/recipes
"""

import re
import subprocess
import tempfile

from commands import landfall, parser_of
from recipes import seeded
from tables import heading, row

EXPERIMENT = "go2_walk"


def main() -> None:
    """Prints a Markdown table."""
    parser = parser_of(__doc__, with_runs=True)
    options = parser.parse_args()
    run = seeded(options.bin, options.runs, EXPERIMENT)
    with tempfile.TemporaryDirectory() as export:
        landfall(options.bin, "export", run.path, "--out", export)
        output = subprocess.check_output([options.bin / "landfall-example", export], text=True)
    median, p99 = map(float, re.findall(r"([\d.]+) us", output))
    size_mb = (options.bin / "../lib/liblandfall.so").stat().st_size / 1e6
    heading(
        "policy",
        "median time of a step, with the safety layer",
        "99th percentile",
        "size of the runtime's library",
    )
    row(f"`{EXPERIMENT}`", f"{median:.1f} µs", f"{p99:.1f} µs", f"{size_mb:.1f} MB")


if __name__ == "__main__":
    main()
