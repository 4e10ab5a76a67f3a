"""How dsdesk and a script's process talk: pickled tuples, each after its length."""

import io
import pickle
import struct
import threading
from typing import IO, Any

from dsdesk.dataflow.message import Foreign, Message

# The argument that makes a packaged dsdesk a script's process.
HOST_ARGUMENT = "--script-host"
# From the script. A lane is a line of requests that wait for their answers, one at a time.
OPEN, CLOSE, SEND, RECEIVE, LOG, FAIL, CUT_OFF, DONE = range(8)
# From dsdesk.
START, ANSWER, END, CUT = range(8, 12)
# The lane of generators, timers and the script's own threads.
SOURCE_LANE = 0

_LENGTH = struct.Struct(">Q")
# dsdesk builds only these from a script's bytes, so that a script runs no code where the secrets are.
_PLAIN = {
    *((Message.__module__, each.__name__) for each in (Message, Foreign)),
    *(("datetime", name) for name in ("date", "time", "datetime", "timedelta", "timezone")),
    ("decimal", "Decimal"),
    ("uuid", "UUID"),
}
_BUILT_IN: tuple[type, ...] = (dict, list, tuple, str, float)


class _ScriptPickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        kind = value if isinstance(value, type) else type(value)
        if (kind.__module__, kind.__qualname__) in _PLAIN:
            return NotImplemented
        # What stands for a plain value, such as a number of numpy's or an ordered dictionary, becomes one.
        for plain in _BUILT_IN:
            if isinstance(value, plain):
                return _same, (plain(value),)
        if kind.__module__ == "numpy" and getattr(value, "ndim", None) == 0:
            return _same, (value.item(),)
        if value is _same:
            return NotImplemented
        return Foreign, (kind.__name__, pickle.dumps(value))


class _PlainUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in {*_PLAIN, (__name__, _same.__name__)}:
            raise pickle.UnpicklingError(f"{module}.{name} is not a plain value")
        return super().find_class(module, name)


class _ScriptUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return (lambda _name, pickled: pickle.loads(pickled)) if found is Foreign else found


def _same(value: Any) -> Any:
    return value


def packed(value: Any, *, by_script: bool) -> bytes:
    buffer = io.BytesIO()
    (_ScriptPickler if by_script else pickle.Pickler)(buffer, 5).dump(value)
    return buffer.getvalue()


def unpacked(data: bytes, *, by_script: bool) -> Any:
    return (_ScriptUnpickler if by_script else _PlainUnpickler)(io.BytesIO(data)).load()


class Wire:
    def __init__(self, reading: IO[bytes], writing: IO[bytes]) -> None:
        self._reading, self._writing = reading, writing
        self._lock = threading.Lock()

    def write(self, *parts: Any) -> None:
        """The parts are numbers, text and bytes."""
        data = pickle.dumps(parts, 5)
        with self._lock:
            self._writing.write(_LENGTH.pack(len(data)) + data)
            self._writing.flush()

    def read(self) -> tuple[Any, ...]:
        """Nothing, once the other side has gone."""
        head = self._reading.read(_LENGTH.size)
        length = _LENGTH.unpack(head)[0] if len(head) == _LENGTH.size else -1
        data = self._reading.read(max(0, length))
        return tuple(unpacked(data, by_script=False)) if len(data) == length else ()
