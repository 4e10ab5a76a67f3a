"""A database's SQLAlchemy URL, read as text so that typing one need not wait for that library's import."""

import contextlib
import re
from urllib.parse import quote_plus, unquote, unquote_plus

from dsdesk.model import connection_string
from dsdesk.model.connection_string import PASSWORD_PLACE
from dsdesk.model.definition import SECRET_NAME
from dsdesk.model.typed import full_path

# A password that was pasted unescaped may hold any character, the @ among them.
_AFTER_THE_USER = re.compile(r"^([^:/]*://[^:/]*):([^@]*(?:@[^@/?]*)*)(?=@)")
_PASSWORD_KEY = "(?:pwd|passw(?:or)?d)"
_IN_ODBC = re.compile(
    rf"(?:^|;)\s*{_PASSWORD_KEY}\s*=\s*(?:\{{((?:[^}}]|\}}\}})*)\}}|([^;]*))", re.IGNORECASE
)


def is_sqlite(url: str) -> bool:
    return split_password(url)[0].lower().startswith("sqlite")


def names_a_user(url: str) -> bool:
    return bool(re.search(r"://[^/]+@|\b(?:uid|user(?:name| id)?) ?=", unquote_plus(url), re.IGNORECASE))


def split_password(url: str) -> tuple[str, str]:
    """The URL without its password, and the password. %Password% only marks its place."""
    password = ""
    if not connection_string.is_one(url):
        url, password = _split_url(url)
    else:
        # `cleaned` says what is wrong with it.
        with contextlib.suppress(ValueError):
            url, password = connection_string.as_url(url)
    return url, "" if password.casefold() == PASSWORD_PLACE.casefold() else password


def _split_url(url: str) -> tuple[str, str]:
    url, password = url.strip(), ""
    if found := _AFTER_THE_USER.match(url):
        url, password = found[1] + url[found.end() :], unquote(found[2])
    address, _, query = url.partition("?")
    kept = []
    for pair in filter(None, query.split("&")):
        key, _, value = map(unquote_plus, pair.partition("="))
        if re.fullmatch(_PASSWORD_KEY, key, re.IGNORECASE):
            password = value or password
        elif found := _IN_ODBC.search(value):
            password = (found[1] or "").replace("}}", "}") or found[2] or password
            kept.append(f"{key}={quote_plus(_IN_ODBC.sub('', value).lstrip(';'))}")
        else:
            kept.append(pair)
    return (f"{address}?{'&'.join(kept)}" if kept else address), password


def cleaned(typed: str) -> str:
    """The URL as it is stored, or a ValueError that completes "<the field> …" and quotes none of it."""
    url, password = split_password(typed)
    if connection_string.is_one(url):
        connection_string.as_url(url)
    found = re.fullmatch(r"(\w+(?:\+\w+)?)://([^/?]*)(?:/([^?]*))?(\?.*)?", url)
    if not found:
        raise ValueError("is not a URL such as postgresql://user@host/database or sqlite:///warehouse.db.")
    if password or re.search(rf"{SECRET_NAME}\s*=", unquote_plus(url), re.IGNORECASE):
        raise ValueError(
            "must not hold a password or other secret. Take it out: "
            "dsdesk asks for the password, or reads it from the variable that --secret-env names."
        )
    scheme, host, database, query = found[1].lower(), found[2], found[3] or "", found[4] or ""
    if is_sqlite(scheme):
        if host or unquote(database).removeprefix("file:") in ("", ":memory:"):
            raise ValueError("must name a file after three slashes, such as sqlite:///warehouse.db.")
        return f"{scheme}:///{_anchored(database)}{query}"
    if "@" in database:
        raise ValueError("has an @ after the host. Take any password out, and write another @ as %40.")
    return re.sub(r"^postgres\b", "postgresql", scheme) + url[len(scheme) :]


def _anchored(database: str) -> str:
    prefix = "file:" if database.startswith("file:") else ""
    path = full_path(unquote(database.removeprefix(prefix)))
    return prefix + path.replace("%", "%25").replace("?", "%3F")
