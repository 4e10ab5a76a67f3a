"""One object of a configuration file. Its errors name a path and never a value, which may be a secret."""

from collections.abc import Iterator
from typing import Any

from dsdesk.model.errors import InvalidInput
from dsdesk.model.wording import plain

ENCRYPTED = "<§>"
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


class Section:
    def __init__(self, path: str, value: Any) -> None:
        self.path = path
        if not isinstance(value, dict):
            raise InvalidInput(f"{path or 'It'} must be an object.")
        self._names = {name.strip().casefold(): name for name in value}
        if len(self._names) < len(value):
            raise InvalidInput(f"{path or 'It'} has a property twice.")
        self._values, self._unread = value, dict(self._names)
        self._inner: list[Section] = []

    def get(self, *names: str) -> Any:
        """The first of them that is there, in any letter case."""
        for name in map(str.casefold, names):
            if name in self._names:
                self._unread.pop(name, None)
                return self._values[self._names[name]]
        return None

    def text(self, *names: str) -> str:
        return self._text(self.get(*names), names[0])

    def truth(self, name: str, *, default: bool) -> bool:
        if (value := self.get(name)) in (None, ""):
            return default
        if (truth := _TRUTHS.get(str(value).strip().lower())) is None:
            raise InvalidInput(f"{self.path_of(name)} must be true or false.")
        return truth

    def section(self, name: str) -> "Section":
        return self.within(name, self.get(name) or {})

    def sections(self, name: str) -> list["Section"]:
        return [Section(self.path_of(place), item) for place, item in self.items(name)]

    def texts(self, name: str) -> list[str]:
        return [self._text(item, place) for place, item in self.items(name)]

    def items(self, name: str) -> list[tuple[str, Any]]:
        """Each with its place. A lone value counts as an array of one."""
        value = self.get(name)
        listed = value if isinstance(value, list) else [value]
        return [(f"{name}[{index}]", item) for index, item in enumerate(listed) if item not in (None, "")]

    def within(self, name: str, value: Any) -> "Section":
        self._inner.append(Section(self.path_of(name), value))
        return self._inner[-1]

    def unread(self) -> Iterator[str]:
        """The paths of what nothing has asked for."""
        yield from (self.path_of(plain(name[:60])) for name in self._unread.values())
        for inner in self._inner:
            yield from inner.unread()

    def path_of(self, name: str) -> str:
        return f"{self.path}.{name}".lstrip(".")

    def _text(self, value: Any, name: str) -> str:
        if value is not None and not (isinstance(value, str) and _is_text(value)):
            raise InvalidInput(f"{self.path_of(name)} must be text.")
        return (value or "").strip()


def _is_text(value: str) -> bool:
    """JSON can spell half a surrogate pair, which the profile cannot hold."""
    return not any("\ud800" <= character <= "\udfff" for character in value)
