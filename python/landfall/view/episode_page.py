"""The page for an experiment, a run or an export."""

import math

import numpy as np

from landfall import _core
from landfall.view import readouts
from landfall.view.clock import Clock
from landfall.view.randomizers import Randomizers
from landfall.view.server import Viewer
from landfall.view.stage import Stage
from landfall.view.steering import Steering
from landfall.view.takeover import Takeover

# The values are those of LiveEpisode::Actions.
_TRAINED_ACTIONS = {"the policy's": 0, "with exploration noise": 1, "zero": 2}
_UNTRAINED_ACTIONS = {"zero": 2, "random": 1}
_READOUT_INTERVAL_S = 0.2
# The rewards are shown as a moving average, with this time constant.
_REWARD_MEMORY_S = 0.5


class EpisodePage:
    """Steps a live episode in real time, under a person's controls."""

    def __init__(self, viewer: Viewer, live: _core.LiveEpisode, engine: str) -> None:
        """Adds the scene and the controls."""
        self._viewer, self._live, self._engine_name = viewer, live, engine
        self._facts = facts = live.describe()
        gui, poses = viewer.gui, live.poses()
        self._random = np.random.default_rng(0)
        self._rewards = np.zeros(len(facts["rewards"]))
        self._since_readout_s = math.inf
        # The episode whose draws are on the page, or None if they have changed.
        self._drawn_episode: int | None = None

        self._status = gui.add_html("")
        self._clock = Clock(viewer, facts["period_s"])
        pushing = [("P", "Push", self._push)] if poses["floats"] else []
        viewer.add_buttons("Episode", ("R", "Next", self._next_episode), *pushing)
        self._stage = Stage(viewer, live, poses)
        self._steering = Steering(viewer, live, facts["commands"], self._stage.size_m)
        self._stage.take_in(self._steering.farthest_goal_m(self._stage.centre))
        self._takeover = Takeover(viewer, live, facts["actions"])
        self._images = {
            name: gui.add_image(readouts.picture(*image), label=name)
            for name, image in live.images().items()
        }
        with gui.add_folder("Rewards, per second"):
            self._reward_bars = gui.add_html("")
        self._randomizers = Randomizers(viewer, live, facts["randomizers"], self._note_restart)
        self._choices = _TRAINED_ACTIONS if live.status()["weights_sha256"] else _UNTRAINED_ACTIONS
        with gui.add_folder("Simulation"):
            self._actions = gui.add_dropdown("Actions", list(self._choices))
            self._engine = gui.add_dropdown(
                "Engine", ["mujoco", "lanes", "bullet"], initial_value=engine
            )
            self._push_m_s = gui.add_slider(
                "Push, m/s", 0.0, 3.0, 0.1, 0.5, visible=poses["floats"]
            )
        viewer.on_change(self._engine, self._change_engine)
        self.advance(0)

    def offer(self, newer: _core.Source) -> None:
        """Takes a new checkpoint's policy. Any thread may call it."""
        self._viewer.later(lambda: self._live.take_policy(newer))

    def _note_restart(self) -> None:
        self._drawn_episode = None

    def _next_episode(self) -> None:
        self._live.start_episode(self._live.status()["episode"] + 1)

    def _change_engine(self) -> None:
        try:
            self._live.set_engine(self._engine.value)
            self._engine_name = self._engine.value
        finally:
            self._engine.value = self._engine_name

    def _push(self) -> None:
        direction, speed = self._random.uniform(0, math.tau), self._push_m_s.value
        self._live.push([speed * math.cos(direction), speed * math.sin(direction), 0])

    def advance(self, elapsed_s: float) -> None:
        """Takes the steps that are due, and draws."""
        period_s = self._facts["period_s"]
        share = min(1, period_s / _REWARD_MEMORY_S)
        for _ in range(self._clock.steps_in(elapsed_s)):
            # A step that diverged has rewards that are not finite.
            earned = np.nan_to_num(
                self._live.step(self._choices[self._actions.value]), posinf=0, neginf=0
            )
            self._rewards += share * (earned / period_s - self._rewards)
        status, poses = self._live.status(), self._live.poses()
        if status["episode"] != self._drawn_episode:
            self._drawn_episode = status["episode"]
            self._stage.rebuild()
            self._randomizers.show(status["draws"])
        self._stage.draw(poses)
        self._steering.draw(status["commands"], poses)
        self._since_readout_s += elapsed_s
        if self._since_readout_s < _READOUT_INTERVAL_S:
            return
        self._since_readout_s = 0
        self._status.content = readouts.status_table(
            self._facts["name"], status, period_s, poses["floats"]
        )
        self._reward_bars.content = readouts.reward_bars(self._facts["rewards"], self._rewards)
        for name, image in self._live.images().items():
            self._images[name].image = readouts.picture(*image)
