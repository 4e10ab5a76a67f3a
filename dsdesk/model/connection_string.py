"""Translates an xSuite connection string, `Provider=…;Server=…`, into a SQLAlchemy URL."""

import re
from urllib.parse import quote, urlencode

PASSWORD_PLACE = "%Password%"

_PAIR = re.compile(r'\s*+(?:([A-Za-z][\w ]*+)=\s*+(?:"((?:[^"]|"")*+)"\s*+|([^;]*+)))?(?:;|\Z)')
_SCHEMES = {
    "mssql": ("sqlserver", "mssql", "mssqlserver", "microsoftsqlserver", "sql", "sqlclient"),
    "postgresql": ("postgresql", "postgres", "npgsql"),
    "hana": ("hana", "saphana"),
    "sqlite": ("sqlite",),
}
_KEYS = {
    "host": ("server", "datasource", "host", "address", "addr", "networkaddress", "servernode"),
    "database": ("database", "initialcatalog", "databasename"),
    "user": ("userid", "uid", "user", "username"),
    "password": ("password", "pwd"),
    "trustedconnection": ("integratedsecurity",),
}
_OPTIONS = {
    "mssql": {
        "trustedconnection": "Trusted_Connection",
        "encrypt": "Encrypt",
        "trustservercertificate": "TrustServerCertificate",
        "multisubnetfailover": "MultiSubnetFailover",
        "applicationintent": "ApplicationIntent",
        "driver": "driver",
    },
    "postgresql": {"sslmode": "sslmode", "rootcertificate": "sslrootcert"},
    "hana": {"currentschema": "currentSchema"},
    "sqlite": {},
}
_SPELLINGS = {
    "true": "yes",
    "sspi": "yes",
    "false": "no",
    "verifyfull": "verify-full",
    "verifyca": "verify-ca",
}
# They tune .NET's client, and have no bearing on what is read.
_IGNORED = re.compile(
    r"persistsecurityinfo|multipleactiveresultsets|pooling|m(?:in|ax)poolsize|\w*timeout|app(?:licationname)?|version"
)


def is_one(text: str) -> bool:
    return bool(re.match(r"\s*[A-Za-z][\w ]*=", text))


def as_url(text: str) -> tuple[str, str]:
    """The URL, and any password. A ValueError completes "<the field> …", and quotes no value."""
    pairs = _pairs(text.strip())
    scheme, password = _scheme(pairs.pop("provider", "")), pairs.pop("password", "")
    host, database, user, port = (pairs.pop(key, "") for key in ("host", "database", "user", "port"))
    options = {}
    for key, value in pairs.items():
        if name := _OPTIONS[scheme].get(key):
            options[name] = _SPELLINGS.get(value.lower(), value.lower() if name == "sslmode" else value)
        elif not _IGNORED.fullmatch(key):
            raise ValueError(f"has the key {key[:40]!r}, which dsdesk cannot translate. Write it as a URL.")
    if scheme == "sqlite":
        return f"sqlite:///{(host or database).replace('%', '%25').replace('?', '%3F')}", ""
    found = re.fullmatch(r"(?:tcp:)?([\w.()-]+)(\\[\w$-]+)?(?:\s*[,:]\s*([0-9]{1,5}))?", host)
    if not found or not re.fullmatch(r"[0-9]{0,5}", port):
        raise ValueError("needs a Server such as db.example.com,1433.")
    if scheme == "mssql" and not database:
        raise ValueError("needs a Database.")
    host, port = "localhost" if found[1].lower() in (".", "(local)") else found[1], found[3] or port
    login = f"{quote(user, safe='')}@" if user else ""
    address = f"{host}{found[2] or ''}{f':{port}' if port else ''}"
    query = f"?{urlencode(options)}" if options else ""
    return f"{scheme}://{login}{address}/{quote(database, safe=' ')}{query}", password


def _pairs(text: str) -> dict[str, str]:
    pairs, start = dict[str, str](), 0
    while start < len(text):
        if not (found := _PAIR.match(text, start)) or (found[3] or "").startswith('"'):
            raise ValueError(
                f"is not key=value at position {start + 1}. Put a value with a ; in double quotes."
            )
        if found[1]:
            key = _squeezed(found[1])
            key = next((name for name, others in _KEYS.items() if key in others), key)
            value = found[3].strip() if found[2] is None else found[2].replace('""', '"')
            # OLEDB names its own provider after xSuite's.
            if pairs.setdefault(key, value) != value and key != "provider":
                raise ValueError(f"gives the {key[:40]} twice.")
        start = found.end()
    return pairs


def _scheme(provider: str) -> str:
    name = _squeezed(provider.rpartition(".Data.")[2])
    if scheme := next((scheme for scheme, names in _SCHEMES.items() if name in names), None):
        return scheme
    if "oledb" in name or "sqlncli" in name:
        raise ValueError("names OLEDB, which dsdesk cannot read from.")
    if name == "sapwmdquery":
        raise ValueError("names SAPWMDQUERY, which dsdesk cannot read from.")
    raise ValueError("must have a Provider that is SqlServer, PostgreSQL, HANA or SQLite.")


def _squeezed(name: str) -> str:
    return re.sub(r"[\s_.]", "", name).lower()
