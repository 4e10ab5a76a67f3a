"""What several benchmarks need: a long history, a process's memory, and a verdict beside each figure."""

import compileall
import gc
import os
from datetime import UTC, datetime, timedelta
from pathlib import Path

from msgspec import structs

from dsdesk.model.run import RunStatus
from dsdesk.simulator.datasphere import CLIENT_SECRET
from dsdesk.store import runs
from tests.support import ROOT, SECRET_VARIABLE, chain_job

_WHOLE_RECORDS = 1000


def prepare():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ[SECRET_VARIABLE] = CLIENT_SECRET
    # As installing does. Under PYTHONDONTWRITEBYTECODE, every command would compile the source again.
    compileall.compile_dir(ROOT / "dsdesk", quiet=1)


def in_a_window_loop(main):
    """Set up as the product's window is."""
    import qasync
    from PySide6.QtWidgets import QApplication

    from dsdesk.ui.collector import collecting_on_this_thread

    prepare()
    gc.freeze()
    application = QApplication([])
    with collecting_on_this_thread(), qasync.QEventLoop(application) as loop:
        loop.run_until_complete(main())


def judge(figure, goal, is_met):
    print(f"{figure:<88} goal: {goal}, {'met' if is_met else 'MISSED'}", flush=True)


def resident_megabytes(pid="self"):
    """Linux only."""
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


async def add_history(desk, count):
    """Runs of 997 chains in 12 spaces over 50 days."""
    (draft,) = await desk.jobs.preview([chain_job()])
    first, step = datetime.now(UTC) - timedelta(days=51), timedelta(days=50) / count

    def fill(db):
        db.execute("PRAGMA cache_size = -400000")
        for number in range(min(count, _WHOLE_RECORDS)):
            start = first + step * number
            run = structs.replace(
                draft,
                status=RunStatus.ERROR if number % 31 == 0 else RunStatus.COMPLETED,
                name=f"TC_{number * 7919 % 997}",
                space=f"S{number % 12}",
                log_id=str(number),
                submitted_at=start,
                started_at=start,
                ended_at=start + timedelta(seconds=number * 37 % 3000),
                offers=(),
            )
            runs.insert(db, run, needs_a_driver=False)
        # Making an index afresh is much quicker than keeping it up.
        indexes = db.execute("SELECT name, sql FROM sqlite_schema WHERE name GLOB 'runs_by_*'").fetchall()
        for name, _sql in indexes:
            db.execute(f"DROP INDEX {name}")
        # SQL copies the rest many times as fast. Each copy's record repeats its original's times.
        copies = (
            "WITH RECURSIVE copies (shift) AS"
            " (SELECT :size WHERE :size < :count UNION ALL SELECT shift + :size FROM copies"
            " WHERE shift + :size < :count)"
        )
        sizes = {"size": _WHOLE_RECORDS, "count": count, "step": step.total_seconds()}
        db.execute(
            f"{copies} INSERT INTO runs (id, kind, name, space, connection_id, status, started, seconds,"
            " log_id, ended, is_news) SELECT id + shift, kind, name, space, connection_id, status,"
            " started + shift * :step, seconds, log_id + shift, ended + shift * :step, 0"
            " FROM copies CROSS JOIN runs WHERE id <= :size",
            sizes,
        )
        db.execute(
            f"{copies}, originals AS MATERIALIZED (SELECT run_id, state,"
            " substr(body, instr(body, ',')) AS rest FROM run_records)"
            " INSERT INTO run_records SELECT run_id + shift,"
            " '{\"id\":' || (run_id + shift) || rest, state, NULL FROM copies CROSS JOIN originals",
            sizes,
        )
        for _name, sql in indexes:
            db.execute(sql)
        db.execute("PRAGMA cache_size = -2000")

    await desk.parts.database.write(fill)
