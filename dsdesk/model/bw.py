"""What BW says about Open Hub destinations and their requests."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

from msgspec import Struct

from dsdesk.model.errors import InvalidInput

Fields = dict[str, str]


class CodePage(Struct, frozen=True):
    label: str
    encoding: str


# By SAP's number. PLAIN stands for reading text instead of bytes.
CODE_PAGES = {
    "4110": CodePage("UTF-8", "utf-8"),
    "4103": CodePage("UTF-16LE", "utf-16-le"),
    "4102": CodePage("UTF-16BE", "utf-16-be"),
    "1100": CodePage("ISO 8859-1", "iso-8859-1"),
    "1160": CodePage("Windows 1252", "cp1252"),
    "1401": CodePage("ISO 8859-2", "iso-8859-2"),
    "1500": CodePage("ISO 8859-5", "iso-8859-5"),
}
DEFAULT_CODE_PAGE, PLAIN = "4110", "plain"


class Entry(Struct, frozen=True):
    """A destination, an InfoSpoke or a process chain in a list."""

    name: str
    type: str = ""
    description: str = ""


class Details(Struct, frozen=True):
    name: str
    facts: Fields
    # By title, rows under BW's own field names.
    tables: dict[str, list[Fields]]


class Request(Struct, frozen=True):
    """One extraction into a destination's table."""

    id: int
    # The name by which a chain's step knows it.
    instance: str
    is_loading: bool
    is_loaded: bool
    rows: int | None
    start: datetime | None


class Notification(Struct, frozen=True):
    """BW's word that a request is ready to be read."""

    destination: str
    request_id: int
    rows: int | None = None
    packets: int | None = None
    at: datetime | None = None


def headings_of(rows: Iterable[Fields]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def technical_name(text: str, label: str, field: str = "") -> str:
    name = text.strip().upper()
    if not re.fullmatch(r"[\w/$.-]{1,30}", name, re.ASCII):
        remedy = "Use the technical name: up to 30 letters, digits, underscores and slashes."
        raise InvalidInput(f"{label} cannot be {text[:60]!r}.", remedy, field=field)
    return name


def whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"\s*[0-9]{1,30}\s*", text) else None


def moment_in(stamp: str) -> datetime | None:
    """ABAP's time stamp: UTC as YYYYMMDDhhmmss, perhaps with a fraction, and zero for none."""
    found = re.fullmatch(r"\s*([0-9]{14})(?:\.([0-9]{1,9}))?\s*", stamp)
    try:
        return found and datetime.strptime(f"{found[1]}.{(found[2] or '0')[:6]}", "%Y%m%d%H%M%S.%f").replace(
            tzinfo=UTC
        )
    except ValueError:
        return None
