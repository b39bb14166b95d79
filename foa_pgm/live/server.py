"""A WebSocket of the events, and a page with the room plan."""

import ipaddress
import json
import math
import queue
import socket
import threading
from collections import deque
from contextlib import suppress
from http import HTTPStatus
from typing import Self
from urllib.parse import urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from foa_pgm.errors import InputError
from foa_pgm.report.html_page import render
from foa_pgm.report.plan import plan
from foa_pgm.scene.scene import Scene

from .events import Event
from .tracker import Estimate, Tracker

_REFRESH = 0.1  # Seconds.
_BACKLOG = 1000  # Events, beyond which a client that does not read is cut off.


class Server:
    """`/` is the page, and `/events` the WebSocket. Use it in a `with` block.

    Only its own page, and programs that send no Origin, may connect. It has no password.
    Port 0 is any free one.
    """

    def __init__(self, tracker: Tracker, port: int = 8765, host: str = "127.0.0.1") -> None:
        self._scene, self._host = tracker.scene, host
        self._present: list[bool] = [True] * len(tracker.scene.candidates)
        self._latest: dict[str, Event] = {}
        self._status: dict[str, str] = {}
        self._notes: deque[str] = deque(maxlen=30)
        self._clients: list[queue.Queue[Event]] = []
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._page = render("live.html", {})
        try:
            self._server = serve(
                self._handle,
                host,
                port,
                process_request=self._answer,
                close_timeout=1,
                max_size=1024,
            )
        except (OSError, OverflowError) as error:
            raise InputError(
                f"cannot serve at {host}:{port} ({error}); choose another --port"
            ) from None
        self.url = f"http://{host}:{self._server.socket.getsockname()[1]}"
        tracker.listeners.append(self._follow)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        self._server.shutdown()

    def publish(self, event: Event) -> None:
        with self._lock:
            self._latest[event.person] = event
            for client in self._clients:
                with suppress(queue.Full):
                    client.put_nowait(event)

    def show(self, name: str, status: str) -> None:
        """A line about a device, which replaces its last."""
        with self._lock:
            self._status[name] = status

    def note(self, text: str) -> None:
        """A line for the page's log."""
        with self._lock:
            self._notes.appendleft(text)

    def _follow(self, estimate: Estimate) -> None:
        with self._lock:
            self._scene, self._present = estimate.scene, list(estimate.present)

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        host, origins = ",".join(request.headers.get_all("Host")), request.headers.get_all("Origin")
        if not self._is_ours(host) or origins not in ([], [f"http://{host}"]):
            return connection.respond(HTTPStatus.FORBIDDEN, "Other origins are refused.\n")
        path = urlsplit(request.path).path
        if "Upgrade" in request.headers and path in ("/", "/events", "/view"):
            return None
        if path != "/":
            return connection.respond(HTTPStatus.NOT_FOUND, "There is no such page.\n")
        response = connection.respond(HTTPStatus.OK, self._page)
        del response.headers["Content-Type"]
        response.headers.update(
            {"Content-Type": "text/html; charset=utf-8", "X-Frame-Options": "DENY"}
        )
        return response

    def _is_ours(self, host: str) -> bool:
        """Another site could point its own name at this machine, but not an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in ("localhost", self._host, socket.gethostname().lower()) or bool(
                ipaddress.ip_address(name)
            )
        except ValueError:
            return False

    def _handle(self, connection: ServerConnection) -> None:
        is_view = connection.request is not None and connection.request.path == "/view"
        with suppress(ConnectionClosed):
            (self._send_views if is_view else self._send_events)(connection)

    def _send_events(self, connection: ServerConnection) -> None:
        """Everyone's latest first, so that a newcomer knows the present state."""
        events: queue.Queue[Event] = queue.Queue(_BACKLOG + len(self._scene.people))
        with self._lock:
            for event in self._latest.values():
                events.put_nowait(event)
            self._clients.append(events)
        try:
            while connection.close_code is None and not events.full():
                try:
                    connection.send(events.get(timeout=_REFRESH).json())
                except queue.Empty:
                    if self._closing.is_set():
                        return
        finally:
            with self._lock:
                self._clients.remove(events)

    def _send_views(self, connection: ServerConnection) -> None:
        shown = None
        while connection.close_code is None and not self._closing.wait(_REFRESH):
            with self._lock:
                state = (
                    self._scene,
                    self._present,
                    dict(self._latest),
                    dict(self._status),
                    list(self._notes),
                )
            if state != shown:
                connection.send(json.dumps(_view(*state)))
                shown = state


def _view(
    scene: Scene,
    present: list[bool],
    latest: dict[str, Event],
    status: dict[str, str],
    notes: list[str],
) -> dict[str, object]:
    absent = {name for name, there in zip(scene.candidates, present) if not there}
    looks = {
        name: event.target for name, event in latest.items() if event.target in scene.candidates
    }
    figure = plan(scene, {name: str(target) for name, target in looks.items()}, absent)
    for arrow in figure["data"][: len(scene.people)]:
        if math.isnan(arrow["x"][0]):  # JSON has no NaN.
            arrow["x"] = arrow["y"] = []
    people = [(name, latest[name]._asdict() if name in latest else None) for name in scene.people]
    return {"plan": figure, "people": people, "status": list(status.items()), "notes": notes}
