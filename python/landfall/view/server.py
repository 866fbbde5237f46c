"""The viser server, and the loop that gives a page its time."""

import contextlib
import functools
import io
import queue
import re
import time
from collections.abc import Callable, Iterator
from typing import Protocol
from unittest import mock

import viser
import websockets.asyncio.server
from numpy.typing import ArrayLike

_HOST = "127.0.0.1"
_FIRST_PORT = 8080
_FRAME_S = 1 / 30
# Any page in the user's browser may open a WebSocket to this machine, so only our own is let in.
# The port can be another than ours, at the near end of an SSH tunnel.
_OWN_PAGES = re.compile(r"http://(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")


class Page(Protocol):
    """What the viewer shows."""

    def advance(self, elapsed_s: float) -> None:
        """Moves on by this much of the clock's time, and draws."""


class _PrivateServer(viser.ViserServer):
    def request_share_url(self, *_: object, **__: object) -> None:
        """Does nothing, where viser would open a tunnel to a public address."""


class Viewer:
    """Runs a page on one thread. viser calls back on others, so their work is queued for it.

    Attributes:
        scene: viser's scene.
        gui: viser's controls.
        address: The page's URL.
    """

    def __init__(self, server: viser.ViserServer) -> None:
        """Wraps a server that is listening."""
        self._server = server
        self._work: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self.scene, self.gui = server.scene, server.gui
        self.address = f"http://{_HOST}:{server.get_port()}"
        self.gui.configure_theme(
            control_layout="collapsible",
            control_width="large",
            show_logo=False,
            show_share_button=False,
        )

    def aim(self, position: ArrayLike, look_at: ArrayLike) -> None:
        """Sets where a browser's camera starts."""
        self._server.initial_camera.position = position
        self._server.initial_camera.look_at = look_at

    def later(self, work: Callable[[], object]) -> None:
        """Queues work for the page's thread. Any thread may call it."""
        self._work.put(work)

    def on_change(self, control: viser.GuiInputHandle, work: Callable[[], object]) -> None:
        """Does `work` when a person changes the control, and not when the page itself does."""
        control.on_update(lambda event: self.later(work) if event.client else None)

    def add_key(self, key: str, label: str, work: Callable[[], object]) -> None:
        """Adds a key, which is also listed in viser's palette of commands."""
        self.gui.add_command(label, hotkey=key).on_trigger(lambda _: self.later(work))

    def add_buttons(self, label: str, *buttons: tuple[str, str, Callable[[], object]]) -> None:
        """Adds a row of buttons. Each is a key that does the same, a text and its work."""
        works = {f"{text} ({key})": work for key, text, work in buttons}
        row = self.gui.add_button_group(label, list(works))
        row.on_click(lambda _: self.later(works[row.value]))
        for key, text, work in buttons:
            self.add_key(key, f"{label}: {text}", work)

    def _do_queued_work(self) -> None:
        while not self._work.empty():
            try:
                self._work.get()()
            except ValueError as refusal:
                for client in self._server.get_clients().values():
                    client.add_notification("Not possible", str(refusal), auto_close_seconds=10)

    def run(self, page: Page) -> None:
        """Shows the page until the process is interrupted. Time stands still while nobody looks."""
        last = time.monotonic()
        while True:
            time.sleep(max(0, last + _FRAME_S - time.monotonic()))
            before, last = last, time.monotonic()
            self._do_queued_work()
            if self._server.get_clients():
                with self._server.atomic():
                    # A simulation that is slower than the clock must not fall ever further behind.
                    page.advance(min(last - before, 3 * _FRAME_S))


@contextlib.contextmanager
def listen(port: int | None) -> Iterator[Viewer]:
    """Serves on 127.0.0.1, at `port` or else at the first free one from 8080."""
    # viser has no setting for the allowed origins, nor for leaving out its banner.
    serve = functools.partial(websockets.asyncio.server.serve, origins=[_OWN_PAGES])
    with (
        mock.patch.object(websockets.asyncio.server, "serve", serve),
        contextlib.redirect_stdout(io.StringIO()),
    ):
        server = _PrivateServer(_HOST, port or _FIRST_PORT, label="Landfall", verbose=False)
    try:
        if port not in {None, server.get_port()}:
            raise ValueError(f"--port: {port} is in use")
        yield Viewer(server)
    finally:
        with contextlib.redirect_stdout(io.StringIO()):
            server.stop()
