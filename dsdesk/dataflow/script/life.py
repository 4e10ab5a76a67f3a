"""The course of a script: its body and generators, then callbacks and timers, then shutdown handlers."""

import sys
import threading
import time
import types
from collections.abc import Callable
from functools import partial
from typing import Any, NoReturn

from dsdesk.dataflow.script import wire
from dsdesk.dataflow.script.host import FILE_NAME, Host

Ports = tuple[str, ...]
Function = Callable[..., object]

_LOOK_SECONDS = 0.05


class Life:
    def __init__(self, host: Host, facts: dict[str, Any]) -> None:
        self.host, self.facts = host, facts
        self.generators: list[Function] = []
        self.handlers: list[Function] = []
        self.callbacks: dict[Ports, Function] = {}
        # The period of each, in seconds.
        self.timers: dict[Function, float] = {}
        self._served: set[object] = set()
        self._has_begun = False
        self._is_source = True
        self._listeners = 0
        self._last_lane = 0

    def live(self, script: str) -> NoReturn:
        host = self.host
        first = host.start(lambda: self._begin(script))
        with host.changed:
            host.changed.wait_for(lambda: first not in host.threads or host.is_cut)
            is_unfinished = first in host.threads
            self._has_begun = True
            while self.settle() or self._listeners:
                host.changed.wait(_LOOK_SECONDS if self._is_source else None)
            host.use_lane(self._last_lane)
        if is_unfinished or (host.is_cut and self._own_threads()):
            host.line.write(wire.CUT_OFF)
        for handler in self.handlers:
            host.guard(handler)
        host.finish(wire.DONE)

    def settle(self) -> bool:
        """Starts what has been registered, and tells whether the script is still a source."""
        host = self.host
        with host.changed:
            if not self._has_begun:
                return True
            for ports in self.callbacks.keys() - self._served:
                self._served.add(ports)
                self._listeners += 1
                host.start(partial(self._listen, ports, host.open_lane()))
            for timer in () if host.is_ending else self.timers.keys() - self._served:
                self._served.add(timer)
                host.start(partial(self._tick, timer))
            is_ticking = any(not isinstance(each, tuple) for each in self._served)
            is_source = not host.is_cut and (is_ticking or self._own_threads())
            # Opened before the others close, or dsdesk would see a script that can never go on.
            if not (is_source or self._listeners or self._last_lane):
                self._last_lane = host.open_lane()
            if is_source != self._is_source:
                self._is_source = is_source
                host.hold_source(1 if is_source else -1)
                host.changed.notify_all()
            return is_source

    def _begin(self, script: str) -> None:
        from dsdesk.dataflow.script.api import Api

        # As a module, so that its data classes work and its objects can be pickled.
        module = sys.modules["__main__"] = types.ModuleType("__main__")
        vars(module)["api"] = Api(self)
        exec(compile(script, FILE_NAME, "exec", dont_inherit=True), vars(module))
        for generator in self.generators:
            generator()

    def _listen(self, ports: Ports, lane: int) -> None:
        host = self.host
        host.use_lane(lane)
        has_ended = False
        while ports in self.callbacks and not has_ended:
            callback = self.callbacks[ports]
            values = wire.unpacked(host.ask(wire.RECEIVE, ports), by_script=True)
            if not (has_ended := not values):
                host.guard(partial(self.callbacks.get(ports, callback), *values))
                self.settle()
        with host.changed:
            self._listeners -= 1
            if not has_ended:
                self._served.discard(ports)
            self.settle()
            host.line.write(wire.CLOSE, lane)

    def _tick(self, timer: Function) -> None:
        host, since = self.host, None
        while True:
            with host.changed:
                if host.is_ending or timer not in self.timers:
                    self._served.discard(timer)
                    return
                if since is not None and (rest := since + self.timers[timer] - time.monotonic()) > 0:
                    host.changed.wait(min(rest, 3600))
                    continue
            since = time.monotonic()
            host.guard(timer)

    def _own_threads(self) -> bool:
        """A library's helper thread or idle pool would keep the graph from ever ending."""

        def is_own(thread: threading.Thread) -> bool:
            target = getattr(thread, "_target", None)
            module = getattr(target, "__module__", type(thread).__module__) or ""
            if thread is threading.main_thread() or module.startswith(("dsdesk.", "concurrent.")):
                return False
            return module == "__main__" or not thread.daemon

        return any(map(is_own, threading.enumerate()))
