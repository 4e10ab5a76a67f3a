"""A job kind, declared once. Forms, command-line options and the reference all come from it."""

import re
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum
from pathlib import PurePath
from typing import Any, Literal
from urllib.parse import urlsplit

from msgspec import Struct

from dsdesk.model import date_expression
from dsdesk.model.errors import Conflict, InvalidInput
from dsdesk.model.message import Choice
from dsdesk.model.typed import full_path, seconds_in, tidy

MAX_PAIRS = 200
MAX_VALUE_LENGTH = 5000
MAX_CODE_LENGTH = 200_000
# How a name ends whose value should not leave the profile.
SECRET_NAME = r"(?:passw(?:or)?d|passwort|kennwort|pwd|secret|token|credential|api_?key)s?"


def is_signed(url: str) -> bool:
    """`key` and `code` are often plain values, so there only what looks random counts."""
    secret = rf"[?&][\w-]{{0,40}}(?:{SECRET_NAME}|signature)=[^&]|[?&]sig=[^&]"
    random = r"[?&](?:rl|auth)?(?:key|code|auth)=(?=[^&]{0,200}\d)[^&]{16}"
    return bool(re.search(f"{secret}|{random}", url, re.IGNORECASE))


class Kind(Enum):
    CONNECTION = "connection"
    NAME = "name"
    CHOICE = "choice"
    PAIRS = "pairs"
    TEXT = "text"
    # Several lines that a machine reads, such as SQL. A workflow puts no values into it.
    CODE = "code"
    # A list with an entry on each line. Its option may be repeated.
    LINES = "lines"
    URL = "url"
    FILE = "file"
    NUMBER = "number"
    DURATION = "duration"
    # The name of something in the profile; `listed_in` says of what.
    STORED = "stored"
    TABLE = "table"


class Parameter(Struct, frozen=True, kw_only=True):
    name: str
    label: str
    help: str
    kind: Kind = Kind.TEXT
    # The command-line option, without its dashes.
    option: str = ""
    required: bool = True
    default: str = ""
    choices: dict[str, str] = {}
    # The remote list that offers values, and the parameter that the list depends on. Where a job has
    # several connections, that may be the one to ask.
    listed_in: str = ""
    listed_by: str = ""
    uppercase: bool = False
    # The kind of connection that it names.
    connects_to: str = ""
    # For a FILE: it names a folder.
    is_folder: bool = False
    # The least and the most that a number may be.
    limits: tuple[int, int] = (0, 10**9)

    @property
    def meaning(self) -> Hashable:
        """Equal for two kinds' parameters if one value suits both."""
        return self.name, self.kind, self.connects_to, self.listed_in, tuple(self.choices), self.default

    def clean(self, value: object) -> Any:
        """The value as it is stored, or an InvalidInput that names this parameter."""
        if self.kind is Kind.PAIRS:
            return self._clean_pairs(value or {})
        text = self._as_text(value).strip() or self.default
        if not text:
            if self.required:
                raise self._invalid("is required.")
            return text
        self._check_text(text)
        text = self._clean_text(text)
        return text.upper() if self.uppercase else text

    def as_typed(self, text: str) -> str:
        """For the front end where it is typed, which alone knows the folder that a path starts from."""
        whole = re.fullmatch(r"\$\{([^}]*)\}", text.strip())
        # A workflow's parameter or an output may stand for the whole path.
        if self.kind is not Kind.FILE or (whole and not date_expression.is_date(whole[1])):
            return text
        return full_path(text)

    def shown(self, value: object) -> str:
        if isinstance(value, dict):
            return "\n".join(f"{name} = {text}" for name, text in value.items())
        text = "" if value is None else str(value)
        if (rest := len(text) - MAX_VALUE_LENGTH) > 0:
            return f"{text[:MAX_VALUE_LENGTH]}\n… and {rest:,} more characters"
        label = self.choices.get(text, text)
        # A code of one letter is what SAP's documents go by.
        return f"{label} ({text})" if text in self.choices and len(text) == 1 else label

    def _as_text(self, value: object) -> str:
        if self.kind is Kind.NUMBER and type(value) is int:
            return str(value)
        if self.kind is Kind.LINES and isinstance(value, list | tuple):
            return "\n".join(map(self._as_text, value))
        if value is not None and not isinstance(value, str):
            raise self._invalid("must be text.")
        return value or ""

    def _clean_text(self, text: str) -> str:
        match self.kind:
            case Kind.CHOICE:
                return self._clean_choice(text)
            case Kind.NUMBER:
                return self._clean_number(text)
            case Kind.LINES:
                return "\n".join(filter(None, map(str.strip, text.splitlines())))
            case Kind.STORED:
                return tidy(text)
            case Kind.DURATION:
                seconds_in(text, self.label, self.name)
            case Kind.URL:
                self._check_url(text)
            case Kind.FILE if re.search(r"[\0\r\n]", text) or not PurePath(text).is_absolute():
                raise self._invalid(
                    f"cannot be {text[:60]!r}.",
                    f"Give the {'folder' if self.is_folder else 'file'}'s full path.",
                )
            case Kind.NAME if not re.fullmatch(r"\w[\w.$-]{0,99}", text):
                raise self._invalid(
                    f"cannot be {text[:60]!r}.",
                    "Use the technical name: up to 100 letters, digits and underscores.",
                )
        return text

    def _clean_number(self, text: str) -> str:
        least, most = self.limits
        if not re.fullmatch(r"[+-]?[0-9]{1,30}", text) or not least <= int(text) <= most:
            raise self._invalid(
                f"cannot be {text[:60]!r}.", f"Give a whole number from {least} to {most}, in digits only."
            )
        return str(int(text))

    def _check_url(self, text: str) -> None:
        # It is not quoted, since it may hold a password.
        try:
            parts = urlsplit(text)
            if "@" in parts.netloc:
                raise self._invalid("must not hold a user name or password.")
            is_sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_sound = False
        if not is_sound or not text.isprintable():
            raise self._invalid("is not a web address such as https://example.com/orders.csv.")
        if is_signed(text):
            raise self._invalid(
                "holds a token or signature, which would be stored with the run.",
                "Put that part of its query in a variable, and name it as Secret query.",
            )

    def _clean_choice(self, text: str) -> str:
        for key, label in self.choices.items():
            if text.casefold() in (key.casefold(), label.casefold()):
                return key
        raise self._invalid(f"cannot be {text[:60]!r}.", f"Choose one of {', '.join(self.choices)}.")

    def _clean_pairs(self, value: object) -> dict[str, str]:
        entries = list(value.items()) if isinstance(value, Mapping) else value
        if not isinstance(entries, list | tuple):
            raise self._invalid("must be names with values.")
        if len(entries) > MAX_PAIRS:
            raise self._invalid(f"can hold at most {MAX_PAIRS} values.")
        pairs: dict[str, str] = {}
        for entry in entries:
            match entry:
                case (str(key), str() | None as text):
                    key, text = key.strip(), text or ""
                case (str(key), _):
                    raise self._invalid(f"must give {key[:60]!r} as text, in quotes.")
                case _:
                    raise self._invalid("must be names with text values.")
            if not re.fullmatch(r"\w{1,100}", key):
                raise self._invalid(
                    f"cannot have the name {key[:60]!r}.", "Use letters, digits and underscores."
                )
            if key in pairs:
                raise self._invalid(f"names {key} twice.")
            self._check_text(text)
            pairs[key] = text
        return pairs

    def _check_text(self, text: str) -> None:
        longest = MAX_CODE_LENGTH if self.kind in (Kind.CODE, Kind.LINES) else MAX_VALUE_LENGTH
        if len(text) > longest:
            raise self._invalid(f"is longer than {longest:,} characters.")
        if re.search("[\ud800-\udfff]", text):
            raise self._invalid("holds bytes that are not text.")

    def _invalid(self, problem: str, remedy: str = "") -> InvalidInput:
        return InvalidInput(f"{self.label} {problem}", remedy, field=self.name)


class ProcessDefinition(Struct, frozen=True, kw_only=True):
    # The name on the command line and in the profile.
    key: str
    name: str
    label: str
    description: str
    inputs: tuple[Parameter, ...]
    outputs: tuple[Parameter, ...]
    # The input that names the job in lists.
    named_by: str
    log_file: str
    # What a run of it is made of, which decides how it is shown.
    made_of: Literal["tasks", "objects", "nothing"]
    # What an operator may do to a run; each run offers those that apply now.
    actions: tuple[Choice, ...]

    # Where menus and the workflow palette list it, and its icon's name in qtawesome.
    category: str = "Datasphere"
    icon: str = "mdi6.cog-outline"
    # Inputs for a run that a watch has found.
    when_watched: dict[str, str] = {}

    @property
    def naming(self) -> Parameter:
        return next(parameter for parameter in self.inputs if parameter.name == self.named_by)

    def name_of(self, values: Mapping[str, Any]) -> str:
        """What lists call a job with these values. One without `named_by` goes by its kind."""
        return str(values.get(self.named_by) or self.label)

    def action(self, key: str) -> Choice:
        for action in self.actions:
            if action.key == key:
                return action
        raise Conflict(f"A {self.label.lower()} has no action {key!r}.")

    def check_known(self, values: Mapping[str, object]) -> None:
        names = [parameter.name for parameter in self.inputs]
        if unknown := values.keys() - set(names):
            raise InvalidInput(
                f"{self.name} has no parameter {min(unknown)[:60]!r}.", f"It has {', '.join(names)}."
            )

    def clean(self, values: Mapping[str, object]) -> dict[str, Any]:
        self.check_known(values)
        return {parameter.name: parameter.clean(values.get(parameter.name)) for parameter in self.inputs}


def by_category(definitions: Iterable[ProcessDefinition]) -> dict[str, list[ProcessDefinition]]:
    grouped: dict[str, list[ProcessDefinition]] = {}
    for definition in definitions:
        grouped.setdefault(definition.category, []).append(definition)
    return grouped
