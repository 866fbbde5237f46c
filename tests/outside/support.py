"""What the outside tests share."""

import os
import subprocess
import tempfile
from pathlib import Path

BIN = Path(os.environ["LANDFALL_BIN"]).resolve()


def output(*command, **options):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **options).stdout


def new_folder(test):
    return Path(test.enterContext(tempfile.TemporaryDirectory()))


def random_export(folder, config, *overrides):
    """Makes `folder`/run and `folder`/export, and returns the worker's recorded steps."""
    steps = output(BIN / "landfall-record", folder / "run", config, *overrides)
    export = [BIN / "landfall", "export", folder / "run", "--out", folder / "export"]
    output(*export, stderr=subprocess.DEVNULL)
    return steps
