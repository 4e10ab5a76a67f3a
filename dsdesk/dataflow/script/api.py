"""The `api` object of a Generation 1 Python operator."""

import types
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from dsdesk.dataflow.message import MAX_MESSAGE_BYTES, Message
from dsdesk.dataflow.period import period_in
from dsdesk.dataflow.script import wire
from dsdesk.dataflow.script.host import Stopped
from dsdesk.dataflow.script.life import Function, Life

# Room for what pickling adds to a message of the largest size.
_ENVELOPE_BYTES = 4096
_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "blob": (bytes, bytearray),
    **dict.fromkeys(("int64", "uint64", "byte"), (int,)),
    "float64": (float, int),
}
_SEVERITIES = {"debug": "DEBUG", "info": "INFO", "warn": "WARNING", "warning": "WARNING", "error": "ERROR"}


class Api:
    Message = Message

    def __init__(self, life: Life) -> None:
        self._life, self._host = life, life.host
        self._inputs, self._outputs = life.facts["inputs"], life.facts["outputs"]
        vars(self).update(life.facts["attributes"])
        self.config = types.SimpleNamespace(**life.facts["config"])
        levels = {name: partial(self._log, severity) for name, severity in _SEVERITIES.items()}
        self.logger = types.SimpleNamespace(**levels, fatal=self._fatal, critical=self._fatal)

    def send(self, port: str, data: Any) -> None:
        base = self._outputs[_known(port, self._outputs, "output")]
        if base in _TYPES and not isinstance(data, _TYPES[base]):
            raise TypeError(f"The port {port} takes {_TYPES[base][0].__name__}, not {type(data).__name__}.")
        if base == "message" and not isinstance(data, Message):
            data = Message(data)
        if len(content := wire.packed(data, by_script=True)) > MAX_MESSAGE_BYTES + _ENVELOPE_BYTES:
            raise ValueError(f"A message of {len(content):,} bytes is larger than 10 MB.")
        if not self._host.ask(wire.SEND, port, content):
            raise Stopped

    def set_port_callback(self, ports: str | Sequence[str], callback: Function) -> None:
        names = tuple(
            _known(each, self._inputs, "input") for each in ([ports] if isinstance(ports, str) else ports)
        )
        if not names or len(set(names)) < len(names):
            raise ValueError("A callback needs at least one port, and each only once.")
        with self._host.changed:
            for other, function in self._life.callbacks.items():
                if other != names and (set(other) & set(names) or function == callback):
                    raise ValueError(
                        f"The callback for {', '.join(other)} has that port or function already."
                    )
            self._life.callbacks[names] = callback
            self._life.settle()

    def remove_port_callback(self, callback: Function) -> None:
        with self._host.changed:
            for ports in [ports for ports, each in self._life.callbacks.items() if each == callback]:
                del self._life.callbacks[ports]

    def add_generator(self, generator: Function) -> None:
        self._life.generators.append(generator)

    def add_shutdown_handler(self, handler: Function) -> None:
        self._life.handlers.append(handler)

    def add_timer(self, period: str, callback: Function) -> None:
        with self._host.changed:
            self._life.timers[callback] = period_in(period)
            self._life.settle()
            self._host.changed.notify_all()

    def update_timer(self, period: str, callback: Function) -> None:
        if callback not in self._life.timers:
            raise ValueError("That function has no timer.")
        self.add_timer(period, callback)

    def remove_timer(self, callback: Function) -> None:
        with self._host.changed:
            self._life.timers.pop(callback, None)
            self._host.changed.notify_all()

    def get_inport_names(self) -> list[str]:
        return list(self._inputs)

    def get_outport_names(self) -> list[str]:
        return list(self._outputs)

    def propagate_exception(self, error: BaseException) -> NoReturn:
        self._host.fail(error)

    def _log(self, severity: str, text: object, *values: object) -> None:
        self._host.line.write(wire.LOG, (str(text) % values if values else str(text))[:10_000], severity)

    def _fatal(self, text: object, *values: object) -> NoReturn:
        self._host.fail(RuntimeError(str(text) % values if values else text))


def _known(port: str, ports: dict[str, str], side: str) -> str:
    if port not in ports:
        raise ValueError(f"There is no {side} port {port!r}. It has {', '.join(ports) or 'none'}.")
    return port
