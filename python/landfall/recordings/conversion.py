"""From a recording to a log, or to a folder of demonstrations."""

import importlib.util
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from landfall._arguments import PathLike
from landfall.recordings.demonstration import as_demonstration
from landfall.recordings.episode import Episode
from landfall.recordings.log_file import Written, is_unchanged_log, write_log
from landfall.recordings.options import BagOptions, LeRobotOptions


@dataclass(frozen=True)
class Summary:
    """What a conversion did.

    Attributes:
        out: The log, or the folder of demonstrations.
        replaced: Whether an earlier conversion's log was replaced.
        episodes: The number of episodes.
        rows: The number of rows in all episodes.
        columns: The log's columns.
        sources: The topics and the clock of a bag, or the unit of each joint of a data set.
        warnings: What was left out or filled in.
    """

    out: str
    replaced: bool
    episodes: int
    rows: int
    columns: list[str]
    sources: dict[str, str]
    warnings: list[str]


def _require(library: str) -> None:
    if not importlib.util.find_spec(library):
        raise ValueError(
            f"reading this needs {library}; install it, or Landfall's wheel with its extra, as in "
            "`pip install 'landfall-VERSION.whl[recordings]'`"
        )


def _read(
    path: Path,
    options: BagOptions | LeRobotOptions | None,
    joints: Sequence[str],
    sources: dict[str, str],
    warnings: list[str],
) -> Iterator[Episode]:
    # The readers are imported late, because they import the extra's libraries.
    if not path.exists():
        raise ValueError("there is no such file or folder")
    if (path / "meta" / "info.json").is_file():
        if isinstance(options, BagOptions):
            raise ValueError("this is a LeRobot data set, so it takes none of a bag's options")
        _require("pyarrow")
        from landfall.recordings.lerobot import read_data_set  # noqa: PLC0415

        yield from read_data_set(path, options or LeRobotOptions(), joints, sources, warnings)
    elif (path / "metadata.yaml").is_file() or path.suffix in (".bag", ".mcap", ".db3"):
        if isinstance(options, LeRobotOptions):
            raise ValueError("this is a ROS bag, so it takes none of a LeRobot data set's options")
        _require("rosbags")
        from landfall.recordings.bag import read_bag  # noqa: PLC0415

        yield read_bag(path, options or BagOptions(), joints, sources, warnings)
    else:
        raise ValueError(
            "a recording must be a .bag, .mcap or .db3 file, a ROS 2 bag's folder with "
            "metadata.yaml, or a LeRobot data set's folder with meta/info.json"
        )


def _check_output(out: Path, is_folder: bool) -> None:
    if not out.parent.is_dir():
        raise ValueError(f"--out is {out}, but there is no folder {out.parent}")
    if out.is_symlink():
        problem = "is a symbolic link"
    elif not out.exists():
        return
    elif is_folder:
        if out.is_dir() and not any(out.iterdir()):
            return
        problem = "is not a new or empty folder, which demonstrations need"
    elif out.is_file() and is_unchanged_log(out):
        return
    else:
        problem = "exists, and is not an unchanged log from landfall-convert"
    raise ValueError(f"{out} {problem}; move it away, or choose another --out")


def convert(
    recording: PathLike,
    out: PathLike,
    options: BagOptions | LeRobotOptions | None = None,
    *,
    joints: Sequence[str] = (),
    rename: Mapping[str, str] | None = None,
    demonstrations: bool = False,
) -> Summary:
    """Converts a ROS bag or a LeRobot data set. If it fails, `out` stays as it was.

    Args:
        recording: A bag's file or folder, or a data set's folder.
        out: The log to write. With `demonstrations`, a new or empty folder.
        options: What the recording does not say about itself.
        joints: The joints to keep, by the recording's names. By default, all are kept.
        rename: The log's name for each joint that the recording names differently.
        demonstrations: Whether to write a log for each episode, with no empty cells.

    Raises:
        ValueError: The recording, an option or `out` is bad, or the extra is not installed.
        OSError: A file cannot be read or written.
    """
    recording, out = Path(recording), Path(out)
    _check_output(out, demonstrations)
    sources: dict[str, str] = {}
    warnings: list[str] = []
    written = Written()
    read = _read(recording, options, joints, sources, warnings)
    episodes = (episode.renamed(rename or {}) for episode in read)
    with tempfile.TemporaryDirectory(prefix=".landfall-", dir=out.absolute().parent) as scratch:
        draft = Path(scratch, "draft")
        try:
            if demonstrations:
                draft.mkdir()
                for episode in episodes:
                    log = draft / f"episode_{episode.number or 0:06}.csv"
                    write_log(log, [as_demonstration(episode, warnings)], written)
            else:
                write_log(draft, episodes, written)
        except ValueError as error:
            raise ValueError(f"{recording}: {error}") from error
        _check_output(out, demonstrations)  # It may have appeared in the meantime.
        replaced = out.is_file()
        draft.replace(out.absolute())
    return Summary(
        out=str(out),
        replaced=replaced,
        episodes=written.episodes,
        rows=written.rows,
        columns=written.columns,
        sources=sources,
        warnings=list(dict.fromkeys(warnings)),
    )
