"""The program `landfall-view`, which `landfall view` runs."""

import argparse
import contextlib
import importlib.util
import json
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path

import landfall
from landfall import _core
from landfall.view.following import Checkpoints, LearnerRun, LocalRun

_EXIT_FAILED = 1
_EXIT_BAD_INPUT = 2


def _between(least: int, most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"must be from {least} to {most}, not {text}")
        return int(text)

    return number


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description="Watch and steer an experiment, a run, an export or a log in the browser.",
        epilog="Example: landfall-view go2_walk",
    )
    add = parser.add_argument
    add("source", help="an experiment, a run, an export or a log; with --learner, an id")
    add("--experiment", default="", help="for a log: what has its robot")
    add("--checkpoint", default="latest", help="best, teacher or a sample count")
    add("--stage", type=_between(0, 1000), help="the curriculum stage; by default, the last")
    add("--engine", choices=["mujoco", "lanes", "bullet"], default="mujoco")
    add("--seed", type=_between(0, 10**9), default=0, help="the seed of the episodes")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="change the conditions")
    add("--log", metavar="FILE", help="save each episode in which you take over, for `refine`")
    add("--port", type=_between(1, 65535), help="by default, the first free one from 8080")
    add("--learner", metavar="HOST:PORT", help="follow an experiment on this learner")
    add("--credentials", metavar="DIR", help="a folder from `landfall credentials`")
    add("--insecure", action="store_true", help="allow an unencrypted connection to the learner")
    add("--json", action="store_true", help="print the address as JSON")
    return parser.parse_args()


def _checkpoints(arguments: argparse.Namespace, stack: contextlib.ExitStack) -> Checkpoints:
    if not arguments.learner:
        return LocalRun(arguments.source)
    client = landfall.Client(
        arguments.learner, credentials=arguments.credentials, insecure=arguments.insecure
    )
    return stack.enter_context(contextlib.closing(LearnerRun(client, arguments.source)))


def _log_corrections(live: _core.LiveEpisode, path: str, stack: contextlib.ExitStack) -> None:
    folder = Path(path).parent
    if Path(path).is_dir() or not os.access(folder, os.W_OK):
        raise ValueError(f"--log: cannot write the file {path}")
    live.log_corrections(path)
    # Starting an episode saves the one that is under way.
    stack.callback(live.start_episode, 0)


def _serve(arguments: argparse.Namespace, stack: contextlib.ExitStack) -> None:
    if not all(map(importlib.util.find_spec, ("viser", "trimesh"))):
        raise ValueError(
            "the viewer needs viser; install Landfall's wheel with its extra, as in "
            "`pip install 'landfall-VERSION.whl[view]'`, or run `make view` in the checkout"
        )
    # These import viser.
    from landfall.view import episode_page, log_page, server  # noqa: PLC0415

    checkpoints = _checkpoints(arguments, stack)
    options = _core.SourceOptions()
    options.checkpoint = arguments.checkpoint
    options.overrides, options.stage = arguments.set, arguments.stage
    page: server.Page
    if _core.kind_of_source(checkpoints.folder) == "log":
        if arguments.engine != "mujoco":
            raise ValueError("a log is replayed in MuJoCo, so it takes no --engine")
        if arguments.log:
            raise ValueError("nobody can take over in a log's replay, so it takes no --log")
        options.path = arguments.experiment
        replay = _core.LogReplay.open(arguments.source, options)
        viewer = stack.enter_context(server.listen(arguments.port))
        page = log_page.LogPage(viewer, replay, arguments.source)
    else:
        if arguments.experiment:
            raise ValueError(f"--experiment is only for a log, and {arguments.source} is not one")
        options.path = checkpoints.folder
        live = _core.LiveEpisode.open(options, arguments.engine, arguments.seed)
        if arguments.log:
            _log_corrections(live, arguments.log, stack)
        viewer = stack.enter_context(server.listen(arguments.port))
        page = episode_page.EpisodePage(viewer, live, arguments.engine)
        if _core.kind_of_source(options.path) == "run" and options.checkpoint == "latest":
            stack.enter_context(checkpoints.followed(options, page.offer))
    text = f"the viewer is at {viewer.address}; Ctrl-C ends it"
    print(json.dumps({"address": viewer.address}) if arguments.json else text, flush=True)
    viewer.run(page)


def main() -> int:
    """Returns the exit status."""
    arguments = _parse()
    for ending in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    try:
        with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
            _serve(arguments, stack)
    except (ValueError, OSError, RuntimeError) as error:
        print(f"error: {error}", file=sys.stderr)
        if arguments.json:
            print(json.dumps({"error": str(error)}))
        return _EXIT_BAD_INPUT if isinstance(error, ValueError | PermissionError) else _EXIT_FAILED
    return 0
