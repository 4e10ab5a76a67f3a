"""The profile's schema. A released migration is never edited; a change is a new one at the end."""

import sqlite3
from contextlib import closing

from dsdesk.model.errors import ProfileError
from dsdesk.store.profile import Profile

APPLICATION_ID = int.from_bytes(b"dsdk")

MIGRATIONS = (
    """
    CREATE TABLE connections (
        id TEXT PRIMARY KEY,
        folded_name TEXT NOT NULL,
        label TEXT NOT NULL,
        production INTEGER NOT NULL,
        removed INTEGER NOT NULL DEFAULT 0,
        standing TEXT NOT NULL DEFAULT '{}',
        body TEXT NOT NULL
    );
    CREATE UNIQUE INDEX connections_by_name ON connections (folded_name) WHERE NOT removed;
    -- Stands for the connection of a run that has none, such as a workflow's.
    INSERT INTO connections VALUES ('', '', '', 0, 1, '{}', '{}');

    -- Only what lists filter and sort by, so that a scan of every run stays small.
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        kind TEXT NOT NULL,
        name TEXT NOT NULL COLLATE NOCASE,
        space TEXT NOT NULL COLLATE NOCASE,
        connection_id TEXT NOT NULL REFERENCES connections,
        status TEXT NOT NULL,
        started REAL NOT NULL,
        seconds REAL,
        log_id TEXT,
        ended REAL,
        batch TEXT,
        is_news INTEGER NOT NULL,
        needs_reply INTEGER NOT NULL DEFAULT 0,
        last_message_id INTEGER,
        parent INTEGER REFERENCES runs ON DELETE SET NULL
    );
    CREATE INDEX runs_by_parent ON runs (parent) WHERE parent IS NOT NULL;
    CREATE INDEX live_children ON runs (parent) WHERE parent IS NOT NULL AND ended IS NULL;
    -- Each order of the list holds all that it is filtered by, so that no row has to be looked up.
    CREATE INDEX runs_by_start ON runs (started, id, status, name, space, log_id, kind, connection_id);
    CREATE INDEX runs_by_status ON runs (status, started, id, name, space, log_id, kind, connection_id);
    CREATE INDEX runs_by_name ON runs (name, started, id, status, space, log_id, kind, connection_id);
    CREATE INDEX runs_by_space ON runs (space, started, id, status, name, log_id, kind, connection_id);
    CREATE INDEX runs_by_kind ON runs (kind, started, id, status, name, space, log_id, connection_id);
    CREATE INDEX runs_by_connection ON runs (connection_id, started, id, status, name, space, log_id, kind);
    CREATE INDEX runs_by_seconds
        ON runs (seconds, started, id, status, name, space, log_id, kind, connection_id);
    CREATE INDEX runs_by_log ON runs (log_id);
    CREATE INDEX runs_by_batch ON runs (batch) WHERE batch IS NOT NULL AND ended IS NULL;
    CREATE INDEX runs_by_end ON runs (ended);
    CREATE INDEX runs_with_news ON runs (id) WHERE is_news;
    CREATE INDEX runs_needing_reply ON runs (started) WHERE needs_reply;

    CREATE TABLE run_records (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL,
        state TEXT NOT NULL,
        reopened REAL
    );
    -- What a run works from, as it stood at submission: a workflow's plan, for one.
    CREATE TABLE run_documents (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE TABLE run_details (
        run_id INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE TABLE log_sections (
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        section TEXT NOT NULL,
        content BLOB NOT NULL,
        PRIMARY KEY (run_id, section)
    );
    CREATE TABLE activity (
        id INTEGER PRIMARY KEY,
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        body TEXT NOT NULL
    );
    CREATE INDEX activity_by_run ON activity (run_id);

    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        closed INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX messages_by_run ON messages (run_id);
    CREATE UNIQUE INDEX one_open_message ON messages (run_id) WHERE NOT closed;

    CREATE TABLE commands (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        pending INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX commands_by_run ON commands (run_id);
    CREATE INDEX pending_commands ON commands (run_id) WHERE pending;

    CREATE TABLE templates (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folded_name TEXT NOT NULL UNIQUE,
        body TEXT NOT NULL
    );
    CREATE TABLE drawings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        dialect TEXT NOT NULL,
        folded_name TEXT NOT NULL,
        name TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (dialect, folded_name)
    );
    CREATE TABLE schedules (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        folded_name TEXT NOT NULL UNIQUE,
        body TEXT NOT NULL
    );
    -- A run that was asked for by hand has no due time.
    CREATE TABLE firings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        schedule_id INTEGER NOT NULL REFERENCES schedules ON DELETE CASCADE,
        due REAL,
        outcome TEXT NOT NULL,
        run_id INTEGER REFERENCES runs ON DELETE SET NULL,
        body TEXT NOT NULL,
        UNIQUE (schedule_id, due)
    );
    CREATE INDEX firings_by_schedule ON firings (schedule_id);
    CREATE INDEX firings_by_run ON firings (run_id);
    CREATE UNIQUE INDEX one_waiting_firing ON firings (schedule_id) WHERE outcome = 'waiting';
    CREATE TABLE settings (id INTEGER PRIMARY KEY CHECK (id = 1), body TEXT NOT NULL);

    CREATE TABLE channels (id TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE alerts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        key TEXT UNIQUE,
        run_id INTEGER REFERENCES runs ON DELETE CASCADE,
        shown INTEGER NOT NULL,
        body TEXT NOT NULL
    );
    CREATE INDEX alerts_by_run ON alerts (run_id);
    CREATE INDEX unshown_alerts ON alerts (id) WHERE NOT shown;
    CREATE TABLE deliveries (
        alert_id INTEGER NOT NULL REFERENCES alerts ON DELETE CASCADE,
        channel_id TEXT NOT NULL REFERENCES channels ON DELETE CASCADE,
        due REAL NOT NULL,
        tries INTEGER NOT NULL,
        PRIMARY KEY (alert_id, channel_id)
    );

    CREATE TABLE watches (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        connection_id TEXT NOT NULL REFERENCES connections,
        kind TEXT NOT NULL,
        space TEXT NOT NULL,
        name TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (connection_id, kind, space, name)
    );
    CREATE TABLE maintenance_sets (folded_name TEXT PRIMARY KEY, body TEXT NOT NULL);
    -- What has been read from SAP about a job's earlier runs, to tell what is usual.
    CREATE TABLE past_runs (
        connection_id TEXT NOT NULL REFERENCES connections,
        kind TEXT NOT NULL,
        space TEXT NOT NULL,
        name TEXT NOT NULL,
        log_id TEXT NOT NULL,
        body TEXT NOT NULL,
        PRIMARY KEY (connection_id, kind, space, name, log_id)
    );

    CREATE TABLE bw_notifications (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        listener_id TEXT NOT NULL REFERENCES connections,
        destination TEXT NOT NULL,
        request_id TEXT NOT NULL,
        body TEXT NOT NULL,
        UNIQUE (listener_id, destination, request_id)
    );
    -- Which run has taken an Open Hub request. It outlasts the run, so that no later one takes it again.
    CREATE TABLE bw_requests (
        connection_id TEXT NOT NULL REFERENCES connections,
        destination TEXT NOT NULL,
        request_id TEXT NOT NULL,
        run_id INTEGER NOT NULL,
        is_green INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (connection_id, destination, request_id)
    );

    -- What operators have allowed graphs to run or change, by a digest of its content.
    CREATE TABLE approvals (digest TEXT PRIMARY KEY, actor TEXT NOT NULL, allowed_at TEXT NOT NULL);

    -- Only the newest event about each thing is kept, since a follower rereads the thing anyway.
    CREATE TABLE events (
        sequence INTEGER PRIMARY KEY AUTOINCREMENT,
        topic TEXT NOT NULL,
        subject NOT NULL,
        UNIQUE (topic, subject)
    );
    """,
)


def migrate(db: sqlite3.Connection, profile: Profile) -> None:
    if _version(db, profile) == len(MIGRATIONS):
        return
    setup, engine = profile.lock("setup"), profile.lock("engine")
    try:
        if not profile.take(setup, 60):
            raise _in_use(profile)
        version = _version(db, profile)
        if 0 < version < len(MIGRATIONS):
            if not profile.take(engine, 2):
                raise _in_use(profile)
            with closing(
                sqlite3.connect(profile.folder / f"dsdesk-format-{version}.backup.sqlite")
            ) as backup:
                db.backup(backup)
        db.execute("PRAGMA journal_mode = WAL")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            db.executescript(
                f"BEGIN IMMEDIATE; {script}"
                f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number}; COMMIT;"
            )
    finally:
        if db.in_transaction:
            db.rollback()
        engine.release()
        setup.release()


def _version(db: sqlite3.Connection, profile: Profile) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise ProfileError(
            f"{profile.database} is a database of some other program. It was left as it is.",
            "Move it away, or set DSDESK_HOME to another folder.",
        )
    refuse_newer(db, profile)
    return int(version)


def refuse_newer(db: sqlite3.Connection, profile: Profile) -> None:
    if db.execute("PRAGMA user_version").fetchone()[0] > len(MIGRATIONS):
        raise ProfileError(
            f"The profile in {profile.folder} was written by a newer dsdesk. It was left as it is.",
            "Upgrade dsdesk to open it.",
        )


def _in_use(profile: Profile) -> ProfileError:
    return ProfileError(
        f"The profile in {profile.folder} must be upgraded, and another dsdesk is using it.",
        "Close the other window or `dsdesk serve`, then try again. Jobs in SAP are not affected.",
    )
