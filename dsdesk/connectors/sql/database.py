"""An open database with one transaction, and what its subclasses do alike."""

import contextlib
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from functools import partial
from typing import Any, ClassVar, Self

import sqlalchemy as sa

from dsdesk.connectors.control import Control
from dsdesk.connectors.sql import placeholders
from dsdesk.connectors.sql.login import Login
from dsdesk.connectors.sql.names import Name, quoted
from dsdesk.connectors.tabular.batches import Batch, Columns, Row, by_column, cells_of, rows_per_batch
from dsdesk.model.connection import Reach
from dsdesk.model.errors import CredentialsRejected, DeskError, Uncertain, Unreachable
from dsdesk.model.wording import one_line, sentence

# Threads that import one driver at the same time can get a module that is only half there.
_IMPORTING = threading.Lock()


class Use(Enum):
    READ = auto()
    WRITE = auto()
    # Writing, to a file that need not exist yet.
    CREATE = auto()


class Database(ABC):
    product: ClassVar[str]
    # The driver that a URL gets if it names none, and the extra that installs it.
    driver: ClassVar[str]
    extra: ClassVar[str]
    has_schemas = True
    longest_name = 127
    # It takes numbers and dates as text in their standard form.
    parses_text = False
    mark = "?"

    connection: sa.Connection
    raw: Any

    def __init__(self, login: Login, url: sa.URL, control: Control) -> None:
        self.login = login
        self.label = login.connection.label
        self.control = control
        self._selecting: list[Any] = []
        self.url = url if "+" in url.drivername else url.set(drivername=f"{url.drivername}+{self.driver}")
        if self.url.get_driver_name() != self.driver:
            remedy = f"Begin its URL with {url.get_backend_name()}://."
            raise DeskError(f"{self.label} names a driver other than {self.driver}.", remedy)

    @abstractmethod
    def _way_in(self, use: Use) -> tuple[sa.URL, dict[str, Any]]:
        """The URL to connect to, and further arguments for the driver."""

    @abstractmethod
    def _refusal(self, error: Exception, said: str) -> DeskError:
        """What a failure to connect means."""

    @abstractmethod
    def _begin(self, use: Use) -> None: ...

    @abstractmethod
    def _interrupt(self) -> None: ...

    def load_driver(self) -> Any:
        try:
            with _IMPORTING:
                return self.url.get_dialect().import_dbapi()
        except (ImportError, sa.exc.NoSuchModuleError) as error:
            raise DeskError(
                f"The driver for {self.product} is not installed.",
                f'Install it with: pip install "dsdesk[{self.extra}]"',
                str(error),
            ) from None

    @contextlib.contextmanager
    def opened(self, use: Use) -> Iterator[Self]:
        """Whatever is not committed within is rolled back."""
        self._errors = (self.load_driver().Error, sa.exc.SQLAlchemyError, OverflowError, UnicodeError)
        self.control.progress(f"Connecting to {self.label}")
        self._connect(use)
        try:
            with self.control.interrupted_by(self._interrupt), self.explaining():
                self._begin(use)
                yield self
        finally:
            # SQLite keeps its lock for as long as a cursor is halfway through its rows.
            for opened in (*self._selecting, self.connection):
                with contextlib.suppress(*self._errors):
                    opened.close()

    def _connect(self, use: Use) -> None:
        if self.login.was_just_rejected:
            raise self._rejected("It did so within the last minute, and was not asked again.")
        url, arguments = self._way_in(use)
        try:
            with _IMPORTING:
                engine = sa.create_engine(url, connect_args=arguments, poolclass=sa.NullPool)
            self.connection = engine.connect()
        except (*self._errors, ValueError, TypeError) as error:
            error = getattr(error, "orig", error)
            refusal = self._refusal(error, self._said(error))
            self.login.note(Reach.SIGN_IN if isinstance(refusal, CredentialsRejected) else Reach.OFFLINE)
            raise refusal from None
        self.login.note(Reach.ONLINE)
        self.raw = self.connection.connection.driver_connection

    @contextlib.contextmanager
    def explaining(self) -> Iterator[None]:
        try:
            yield
        except self._errors as error:
            said = self._said(getattr(error, "orig", error))
            try:
                self.raw.rollback()
            except self._errors:
                raise Uncertain(f"The connection to {self.label} was lost.", details=said) from None
            raise DeskError(f"{self.label} says: {said}") from None

    def _said(self, error: BaseException) -> str:
        return sentence(one_line(self.login.scrubbed(str(error)), 1000))

    def _rejected(self, said: str) -> CredentialsRejected:
        remedy = "Check the user in the URL, and sign in again."
        return CredentialsRejected(f"{self.label} rejected the user or the password.", remedy, said)

    def _unreachable(self, said: str, how_to_trust: str) -> Unreachable:
        if any(word in said.lower() for word in ("certificate", "does not support ssl")):
            return Unreachable(
                "tls", f"No verified connection to {self.label} was made: {said}", how_to_trust
            )
        remedy = "Check the URL, the network or VPN, and that the database is running."
        return Unreachable("address", f"{self.label} cannot be reached.", remedy, said)

    def commit(self) -> None:
        self.raw.commit()

    def cursor(self) -> Any:
        return self.raw.cursor()

    def rows(self, query: str, **values: str) -> list[Row]:
        """For a small result."""
        cursor = self.cursor()
        cursor.execute(*placeholders.bound(query, values, self.mark))
        return list(cursor.fetchall())

    def lock_name(self, name: Name) -> None:  # noqa: B027
        """Make others wait who want to create the same thing."""

    def select(self, query: str, values: Mapping[str, str]) -> tuple[list[str], Iterator[Batch]]:
        """The names of the columns, and the rows as they arrive."""
        cursor = self._streaming(*placeholders.bound(query, values, self.mark))
        self._selecting.append(cursor)
        if not cursor.description:
            raise DeskError("The query gives no rows to load.", "Write one SELECT.")
        names = [column[0] for column in cursor.description]
        return names, self._batches(cursor, rows_per_batch(len(names)))

    def _streaming(self, query: str, values: list[str]) -> Any:
        cursor = self.cursor()
        cursor.execute(query, values)
        return cursor

    def _batches(self, cursor: Any, size: int) -> Iterator[Batch]:
        done = 0
        with self.explaining():
            while rows := cursor.fetchmany(size):
                yield Batch(by_column(cells_of(rows), len(rows[0])), partial(_row_number, done))
                done += len(rows)

    def insert(self, table: Name, names: Sequence[str], batches: Iterable[Columns]) -> None:
        with self.explaining():
            self._insert(f"{table.sql} ({', '.join(map(quoted, names))})", batches)

    def _insert(self, into: str, batches: Iterable[Columns]) -> None:
        cursor = self.cursor()
        for columns in batches:
            marks = ", ".join("?" * len(columns))
            cursor.executemany(f"INSERT INTO {into} VALUES ({marks})", list(zip(*columns, strict=True)))


def _row_number(before: int, index: int) -> str:
    return f"Row {before + index + 1:,}"


def with_defaults(url: sa.URL, defaults: Mapping[str, str]) -> sa.URL:
    """What the URL says itself prevails."""
    said = {key.casefold() for key in url.query}
    return url.update_query_dict({key: text for key, text in defaults.items() if key.casefold() not in said})
