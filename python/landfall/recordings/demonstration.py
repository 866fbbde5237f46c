"""Fills an episode's rows, because training reads every input from the same row."""

import numpy as np

from landfall.recordings.episode import NS_PER_S, Episode, Series


def _velocities(positions: Series) -> Series:
    # A backward difference uses only what a driver knows at that time.
    steps_s = np.diff(positions.times_ns)[:, None] / NS_PER_S
    rates = np.zeros_like(positions.values)
    rates[1:] = np.diff(positions.values, axis=0) / steps_s
    return Series(positions.labels, positions.times_ns, rates)


def as_demonstration(episode: Episode, warnings: list[str]) -> Episode:
    """Returns the latest value of every signal at each time when the joints were measured."""
    signals = dict(episode.signals)
    positions = signals["joint_pos"]
    if "joint_vel" not in signals:
        warnings.append("there are no velocities, so joint_vel is the positions' difference")
        signals["joint_vel"] = _velocities(positions)
    held = {name: series.held(positions.times_ns) for name, series in signals.items()}
    has = {name: np.isfinite(values).all(axis=1) for name, values in held.items()}
    whole = np.logical_and.reduce(list(has.values()))
    if not whole.all():
        lacking = " or ".join(name for name, rows in has.items() if not rows.all())
        where = "" if episode.number is None else f" of episode {episode.number}"
        problem = f"{(~whole).sum():,} of the {len(whole):,} rows{where} lack a value of {lacking}"
        if not whole.any():
            raise ValueError(f"{problem}; a demonstration needs rows that have every value")
        warnings.append(f"{problem}, and are left out")
    times_ns = positions.times_ns[whole]
    filled = {name: Series(signals[name].labels, times_ns, held[name][whole]) for name in signals}
    return Episode(episode.number, filled)
